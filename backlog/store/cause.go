package store

// Cause is why a session ended, or why its work did not land.
type Cause string

// How a session can end.
const (
	Complete    Cause = "complete"
	GaveUp      Cause = "agent-blocked"
	Question    Cause = "question"
	NoResult    Cause = "no-result"
	Deadline    Cause = "deadline"
	Stalled     Cause = "stalled"
	RateLimit   Cause = "rate-limit"
	NoLogin     Cause = "login"
	NoCredit    Cause = "credit"
	CannotStart Cause = "cannot-start"
	Stopped     Cause = "stopped"
	Died        Cause = "runner-died"
	Vanished    Cause = "vanished"
	ShareSpent  Cause = "budget-share"
	Unsaved     Cause = "unsaved"
	LeftOut     Cause = "left-out"

	NothingToChange Cause = "nothing-to-change"
)

// Finished reports whether a session that ended so says that its task needs no more.
func (c Cause) Finished() bool { return c == Complete || c == NothingToChange }

// Why finished work did not land.
const (
	ChecksFailed Cause = "checks-failed"
	NoDiff       Cause = "no-diff"
	Markers      Cause = "conflict-markers"
	Conflict     Cause = "conflict"
	Protected    Cause = "protected-path"
	TooLarge     Cause = "too-large"
	Credential   Cause = "credential"
	KeyShaped    Cause = "key-shaped"
	TextChanged  Cause = "task-changed"
	Withdrawn    Cause = "task-withdrawn"
	Unfounded    Cause = "dependency-reverted"
	Leak         Cause = "leak"
	RedBase      Cause = "red-base"
	InTheWay     Cause = "in-the-way"
	HostRefused  Cause = "host-refused"
	TaskBudget   Cause = "task-budget"
	Closed       Cause = "pr-closed"
	CIFailed     Cause = "ci-failed"
	ChangesAsked Cause = "changes-requested"
	Refused      Cause = "remote-refused"

	HeldForReview Cause = "held-for-review"

	Unmet            Cause = "unmet" // by the agent's own word
	TestsWeakened    Cause = "tests-weakened"
	VerifierRejected Cause = "verifier-rejected"
	NoVerdict        Cause = "no-verdict"
	Unconfirmed      Cause = "unconfirmed" // that there is nothing to change
	Unamended        Cause = "unamended"   // a session did not make the change that a person asked for
)
