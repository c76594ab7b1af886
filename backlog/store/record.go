package store

import (
	"fmt"
	"time"

	"autobuild/backlog"
	"autobuild/internal/git"
	"autobuild/internal/proc"
)

// Version is the version of the stored formats: task records and run records.
const Version = 1

// Kind is the step that wrote a record.
type Kind string

// The kinds of record.
const (
	Started  Kind = "started"  // by the runner, before it does anything
	Exited   Kind = "exited"   // by the runner, once the work is saved
	Verdict  Kind = "verdict"  // by the supervisor
	Steered  Kind = "steered"  // by a person's command
	Verified Kind = "verified" // by the supervisor, at each step of a verification
)

// Followup is a task that a session asks for.
type Followup struct {
	Title    string `json:"title"`
	Priority int    `json:"priority,omitempty"`
	Notes    string `json:"notes,omitempty"`
}

// Record is all that is known of a task's attempts. Each step stores a whole
// new Record on top of the last, so a base's newest alone gives the task's state there.
type Record struct {
	ID     string    `json:"-"` // the commit that holds it
	Others []*Record `json:"-"` // the task's newest on each other base

	Version int       `json:"version"`
	Seq     int       `json:"seq"` // its place in the chain, from 1
	Kind    Kind      `json:"kind"`
	Time    time.Time `json:"time"`
	Task    string    `json:"task"`
	Base    string    `json:"base"`
	Hash    string    `json:"hash"` // of the title and body that were worked on
	// Bases has the commit of each other base's newest record, as they were when this one was written.
	Bases map[string]string `json:"bases,omitempty"`
	// OwnBranch is the work's branch, if another base's work had the usual one.
	OwnBranch string `json:"branch,omitempty"`
	// Created is the task's backlog.Task.Created.
	Created string `json:"created,omitempty"`

	Standing
	Output
	Verification Verification `json:"verification,omitzero"` // the latest
	Inquiry      Inquiry      `json:"inquiry,omitzero"`      // the latest
	Session      Session      `json:"session,omitzero"`      // the latest
	Spending
	Steering
	Delivery
}

// Standing is a task's state, and why it is in it.
type Standing struct {
	State    backlog.State `json:"state"`
	Cause    Cause         `json:"cause,omitempty"`
	Reason   string        `json:"reason,omitempty"`
	Evidence string        `json:"evidence,omitempty"` // such as the end of a failed check's output
	Files    []string      `json:"files,omitempty"`    // in conflict, protected or in the way
	Hung     string        `json:"hung,omitempty"`     // the check that timed out
	Against  string        `json:"against,omitempty"`  // the commit on which the verdict was reached
	Wants    []string      `json:"wants,omitempty"`    // what `approve` would add to Approved
	Passed   *Receipt      `json:"passed,omitempty"`   // of work that is held for review
}

// Output is what a task's sessions have made so far.
type Output struct {
	Fork      string     `json:"fork,omitempty"`      // the commit that the work stands on
	Work      string     `json:"work,omitempty"`      // the work's tip
	Leftovers []string   `json:"leftovers,omitempty"` // uncommitted files; if any, Work is autobuild's snapshot
	OldWork   string     `json:"old_work,omitempty"`  // work set aside for a fresh start
	Stale     string     `json:"stale,omitempty"`     // a tip that a session left on the branch, and that Work replaces
	Committed []string   `json:"committed,omitempty"` // leftovers that autobuild has committed as the user
	Keep      []string   `json:"keep,omitempty"`      // other commits that this record keeps reachable
	Summary   string     `json:"summary,omitempty"`
	Followups []Followup `json:"followups,omitempty"`

	// These are the agent's own word, like the summary.
	Unmet       []string     `json:"unmet,omitempty"` // criteria that the work does not meet
	Assumptions []string     `json:"assumptions,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`

	Waived    []string  `json:"waived,omitempty"` // the unmet criteria that a person has approved
	Admission Admission `json:"admission,omitzero"`

	// The lists of leftovers and of committed files are cut short. These are their true lengths.
	LeftoverCount  int `json:"leftover_count,omitempty"`
	CommittedCount int `json:"committed_count,omitempty"`
	// LeftOut says what sessions wrote that is not in the work, and where it is kept.
	LeftOut []Kept `json:"left_out,omitempty"`
	// Unfiled names the follow-ups that could not be filed, and says why.
	Unfiled []string `json:"unfiled,omitempty"`
	// Unattached names the evidence that was not kept, and says why.
	Unattached []string `json:"unattached,omitempty"`
	// Squash says that the work's commits must not reach base as they are.
	Squash bool `json:"squash,omitempty"`
	// NoChange says that the latest session found nothing to change, and left no diff. Summary says why.
	NoChange bool `json:"no_change,omitempty"`
}

// Attachment is a screenshot or a command's output that a session left as evidence. The record keeps it in git.
type Attachment struct {
	Name string `json:"name"`
	Type string `json:"type"` // text/plain, image/png, image/jpeg, image/gif or image/webp, going by its bytes
	Size int    `json:"size"`
	Blob string `json:"blob"`
}

// Spending is what a task has cost.
type Spending struct {
	Sessions int     `json:"sessions"` // all that were started
	Attempts int     `json:"attempts"` // those that count against the task
	CostUSD  float64 `json:"cost_usd"`
	Estimate bool    `json:"cost_estimated,omitempty"`
	Unpriced int64   `json:"unpriced_tokens,omitempty"` // of the sessions that reported no cost
	Used     Used    `json:"used,omitzero"`
	Run      RunUse  `json:"run,omitzero"`
}

// AskedPrefix starts a note whose first line is a session's question. The rest is a person's answer.
const AskedPrefix = "A session asked: "

// Steering is what people have asked for.
type Steering struct {
	Notes    []string `json:"notes,omitempty"`    // from people, for every later session
	Approved []string `json:"approved,omitempty"` // what a person accepted, such as a protected change as "BLOB PATH"
	Hold     bool     `json:"hold,omitempty"`     // a person stopped it
	Undo     bool     `json:"undo,omitempty"`     // Work reverts the task
	Amending
}

// Delivery is how the work was checked, and where it went.
type Delivery struct {
	Landed string   `json:"landed,omitempty"` // the commit that was checked and delivered
	Onto   string   `json:"onto,omitempty"`   // what that commit was built on
	Checks []string `json:"checks,omitempty"` // what it passed
	Flaky  string   `json:"flaky,omitempty"`  // a check that failed, then passed on the same tree
	PR     PR       `json:"pr,omitzero"`
	// Earlier are the landings that this work amends, oldest first.
	Earlier []Landing `json:"earlier,omitempty"`
	// Reverts are the landings that an undo takes back, newest first.
	Reverts []Revert `json:"reverts,omitempty"`

	Receipt   Receipt    `json:"receipt,omitzero"`
	CheckRuns []CheckRun `json:"check_runs,omitempty"` // of the work's latest stay in the merge queue
}

// Landing is work of the task's that is on base.
type Landing struct {
	Onto    string  `json:"onto"`
	Landed  string  `json:"landed"`
	Work    string  `json:"work,omitempty"` // the tip of the task's branch that it was made from
	Summary string  `json:"summary,omitempty"`
	Receipt Receipt `json:"receipt,omitzero"`
}

// Kept is something that is not in a task's work, and the commit that has it.
type Kept struct {
	What   string `json:"what"`
	Commit string `json:"commit"`
}

func (k Kept) String() string { return k.What + " (kept in commit " + git.Short(k.Commit) + ")" }

// CheckRun is one run of the checks, to its end.
type CheckRun struct {
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
	Passed bool      `json:"passed"`
	Commit string    `json:"commit,omitempty"`
	Group  []string  `json:"group,omitempty"`  // the tasks whose work was in it, if there were several
	Shared bool      `json:"shared,omitempty"` // it is another's run, or an earlier one, which is counted there
	// RefusedHosts are those that the sandbox kept from setup and the checks.
	RefusedHosts []string `json:"refused_hosts,omitempty"`
}

// Session is one start of an agent.
type Session struct {
	Runner    proc.Identity `json:"runner"`
	Owner     proc.Owner    `json:"owner"`
	Slot      int           `json:"slot"`
	Agent     string        `json:"agent"`
	Model     string        `json:"model,omitempty"` // as the agent named it or, until then, as it was asked for
	Dir       string        `json:"dir"`
	Start     time.Time     `json:"start"`
	End       time.Time     `json:"end,omitzero"`
	CapUSD    float64       `json:"cap_usd,omitempty"`
	CostUSD   float64       `json:"cost_usd"`
	Estimate  bool          `json:"cost_estimated,omitempty"`
	TokensIn  int64         `json:"tokens_in,omitempty"`
	TokensOut int64         `json:"tokens_out,omitempty"`
	Early     bool          `json:"early,omitempty"` // the agent failed before its first tool call
	ResetAt   time.Time     `json:"reset_at,omitzero"`
	Merging   string        `json:"merging,omitempty"`  // the commit whose merge it was handed in conflict
	RedBase   bool          `json:"red_base,omitempty"` // it was told that base fails the checks
	Remote    bool          `json:"remote,omitempty"`   // it was sent to the fleet
	Worker    string        `json:"worker,omitempty"`   // where it ran, once it has ended
	// Conversation is the id by which the agent can resume, once it has ended.
	Conversation string `json:"conversation,omitempty"`
	// Summary is its own, if it only added to that of the work.
	Summary string `json:"summary,omitempty"`
	// RefusedHosts are those that the sandbox kept from setup and the agent.
	RefusedHosts []string `json:"refused_hosts,omitempty"`
	// For is what the session was asked to put right. It is asked again if the session is cut short.
	For Brief `json:"for,omitzero"`
}

// Brief is the reason for a session that follows another.
type Brief struct {
	Cause    Cause    `json:"cause"`
	Reason   string   `json:"reason,omitempty"`
	Evidence string   `json:"evidence,omitempty"`
	Files    []string `json:"files,omitempty"`
	Hung     string   `json:"hung,omitempty"`
}

// Used is what a task has used of its allowances since a person last retried it.
type Used struct {
	Repairs      int     `json:"repairs,omitempty"`
	RedRepairs   int     `json:"red_repairs,omitempty"`   // repairs on a red base, counted apart
	TestRepairs  int     `json:"test_repairs,omitempty"`  // repairs of work that weakened base's tests
	KeyRepairs   int     `json:"key_repairs,omitempty"`   // repairs of work that held a secret
	UnmetRepairs int     `json:"unmet_repairs,omitempty"` // repairs of work that admitted an unmet criterion
	Early        int     `json:"early,omitempty"`         // sessions in a row that failed before a tool call
	Rounds       int     `json:"rounds,omitempty"`        // sessions that a pull request's checks or reviews asked for
	Timeouts     int     `json:"timeouts,omitempty"`
	Restarts     int     `json:"restarts,omitempty"` // sessions that were not the task's fault
	Conflicts    int     `json:"conflicts,omitempty"`
	CostUSD      float64 `json:"cost_usd,omitempty"`
}

// RunUse is the task's part of one run's spending. A run's totals are sums of
// these, so a cost is stored in the same write as the work that it paid for.
type RunUse struct {
	ID       string  `json:"id"`
	Sessions int     `json:"sessions"`
	CostUSD  float64 `json:"cost_usd"`
	Unpriced int64   `json:"unpriced_tokens,omitempty"`
}

// PR is a task's pull request.
type PR struct {
	Pushed string `json:"pushed,omitempty"` // the commit that we last pushed to its branch
	Number int    `json:"number,omitempty"`
	URL    string `json:"url,omitempty"`
	Base   string `json:"base,omitempty"`

	Fork     string    `json:"fork,omitempty"`     // what Pushed stands on
	Time     time.Time `json:"time,omitzero"`      // of that push
	Sessions int       `json:"sessions,omitempty"` // the task's, at that push
	Theirs   string    `json:"theirs,omitempty"`   // a person's latest commit there; it rules out a rewrite
	Seen     []string  `json:"seen,omitempty"`     // the ids of the feedback that sessions were given
	Closed   int       `json:"closed,omitempty"`   // the last one that a person closed, and then asked to go on from

	// Reasons are the kinds of reason to read the work that only another clone's records show.
	Reasons []string `json:"reasons,omitempty"`
}

// Of reports whether the record is of this task, and not of an earlier one whose id it was given.
func (r *Record) Of(t *backlog.Task) bool {
	undated := r.Created == "" || t.Created == ""
	return undated || r.Created == t.Created || r.Hash == t.Hash
}

// OnFleet reports whether a session has been sent to the fleet, and its end is not recorded. It needs no process here.
func (r *Record) OnFleet() bool { return r.Kind == Started && r.Session.Remote }

// HasWork reports whether any session left a commit or a file.
func (r *Record) HasWork() bool { return r.Work != "" && r.Work != r.Fork }

// HasOpenWork reports whether there is work that has yet to land.
func (r *Record) HasOpenWork() bool { return r.HasWork() && r.State != backlog.StateDone }

// Published reports whether the work in review has been pushed, and its pull request opened.
func (r *Record) Published() bool { return r.PR.Pushed == r.Work }

// Brief is what the next session must be told. A session that was cut short passes its own brief on.
func (r *Record) Brief() Brief {
	switch r.Cause {
	case RateLimit, NoLogin, NoCredit, CannotStart, Stopped, Died, Vanished, ShareSpent:
		if r.Session.For.Cause != "" {
			return r.Session.For
		}
	}
	return Brief{Cause: r.Cause, Reason: r.Reason, Evidence: r.Evidence, Files: r.Files, Hung: r.Hung}
}

// Progress is the record's part in the state function. live says whether its runner holds the claim.
func (r *Record) Progress(live bool) backlog.Progress {
	p := backlog.Progress{State: r.State, Reason: r.Reason, Hash: r.Hash, Amendment: r.Reopened}
	switch {
	case r.Kind == Started && !live && !r.OnFleet():
		p.State = backlog.StateTodo
		p.Reason = "its session was cut short; the next run carries on from its work"
	case r.Kind == Started:
		p.Reason = fmt.Sprintf("attempt %d", r.Attempts)
	case r.Undo:
		p.State = backlog.StateDone // its file says whether the revert has landed
	}
	return p
}
