package reaper

import (
	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
)

// Policy is all that a cause means, for the task, for the run and for the user.
type Policy struct {
	// Spends is the allowance that pays for another session. Otherwise is the
	// task's state once that is used up, or at once if the policy spends none.
	Spends    Allowance
	Otherwise backlog.State
	// Refund says that the session says nothing of the task, so it uses no attempt.
	Refund bool
	// Afresh says that the next session starts without the work so far.
	Afresh bool
	Effect Effect

	// Next tells the user of the session that follows. {used} and {limit} are the allowance's.
	Next string
	// Halts starts the message of a run that a task's session halts. GateHalts does so for a gate, which is its {gate}.
	Halts, GateHalts string
	// Remedy is the command for a task that has failed, if that is not retry.
	Remedy Remedy
	// HoldsUp says that work which is queued with this cause waits for a person.
	HoldsUp bool
}

// Effect is what a cause means for the whole run.
type Effect int

// The effects.
const (
	CarryOn  Effect = iota
	PauseRun        // start nothing until the limit lifts
	HaltRun         // start nothing more
)

// Remedy is a command with which a person moves a task on.
type Remedy int

// The remedies.
const (
	Retry   Remedy = iota
	Answer         // the session asked a question
	Approve        // the work may be sound as it is
)

const (
	nextRepair    = "repair {used} of {limit} is next"
	nextOnce      = "it gets one repair"
	nextRound     = "round {used} of {limit} is next"
	nextAfresh    = "its work is kept, and it starts afresh"
	nextCarriesOn = "it will carry on from its work, and no attempt is used"
)

// policies has a row for each cause. The exceptions to it are in judge.go.
var policies = map[store.Cause]Policy{
	store.Complete:        {Otherwise: backlog.StateQueued},
	store.NothingToChange: {Otherwise: backlog.StateQueued},

	// The work is wrong, and a session that is shown why may fix it.
	store.ChecksFailed: {Spends: Repairs, Otherwise: backlog.StateBlocked, Next: nextRepair},
	store.NoDiff:       {Spends: Repairs, Otherwise: backlog.StateBlocked, Next: nextRepair},
	store.NoResult:     {Spends: Repairs, Otherwise: backlog.StateBlocked, Next: nextRepair},
	store.Markers:      {Spends: Repairs, Otherwise: backlog.StateBlocked, Next: nextRepair},
	store.TextChanged:  {Spends: Repairs, Otherwise: backlog.StateBlocked, Next: nextRepair},
	store.Conflict:     {Spends: Conflicts, Otherwise: backlog.StateBlocked, Next: "a session will resolve it"},
	store.CIFailed:     {Spends: Rounds, Otherwise: backlog.StateBlocked, Next: nextRound},
	store.ChangesAsked: {Spends: Rounds, Otherwise: backlog.StateBlocked, Next: nextRound},
	store.Deadline:     {Spends: Timeouts, Otherwise: backlog.StateTimeout, Afresh: true, Next: nextAfresh},
	store.Stalled:      {Spends: Timeouts, Otherwise: backlog.StateTimeout, Afresh: true, Next: nextAfresh},

	// These are judgements, so a person has the last word.
	store.VerifierRejected: {Spends: Repairs, Otherwise: backlog.StateNeedsHuman, Next: nextRepair, Remedy: Approve},
	store.LeftOut:          {Spends: Repairs, Otherwise: backlog.StateNeedsHuman, Next: nextRepair, Remedy: Approve},
	store.TooLarge:         {Spends: Repairs, Otherwise: backlog.StateNeedsHuman, Next: nextRepair, Remedy: Approve},
	store.TestsWeakened:    {Spends: TestRepairs, Otherwise: backlog.StateNeedsHuman, Next: nextOnce, Remedy: Approve},
	store.KeyShaped:        {Spends: KeyRepairs, Otherwise: backlog.StateNeedsHuman, Next: nextOnce, Remedy: Approve},
	store.Unmet:            {Spends: UnmetRepairs, Otherwise: backlog.StateNeedsHuman, Next: nextOnce, Remedy: Approve},

	// No approval lets this through, and the person may want a new key.
	store.Credential: {Spends: KeyRepairs, Otherwise: backlog.StateNeedsHuman, Next: nextOnce},

	// No further session would help.
	store.GaveUp:     {Otherwise: backlog.StateBlocked},
	store.Leak:       {Otherwise: backlog.StateBlocked},
	store.Closed:     {Otherwise: backlog.StateBlocked},
	store.TaskBudget: {Otherwise: backlog.StateBlocked},
	store.Question:   {Otherwise: backlog.StateNeedsHuman, Remedy: Answer},
	store.Protected:  {Otherwise: backlog.StateNeedsHuman, Remedy: Approve},
	store.Refused:    {Otherwise: backlog.StateNeedsHuman, Remedy: Approve, HoldsUp: true},
	store.Unsaved:    {Otherwise: backlog.StateNeedsHuman},
	store.NoVerdict:  {Otherwise: backlog.StateNeedsHuman},

	// A session says that there is nothing to change, and a second look or a check says that there is.
	store.Unconfirmed: {Otherwise: backlog.StateNeedsHuman},

	// A person asked for a change, so it is for them to hear that none was made.
	store.Unamended: {Otherwise: backlog.StateNeedsHuman},

	// The work has passed, and the settings keep it for a person.
	store.HeldForReview: {Otherwise: backlog.StateNeedsHuman, Remedy: Approve},

	// The work waits as it is.
	store.InTheWay:  {Otherwise: backlog.StateQueued, HoldsUp: true},
	store.RedBase:   {Otherwise: backlog.StateQueued, HoldsUp: true},
	store.Withdrawn: {Otherwise: backlog.StateTodo, Next: nextCarriesOn},
	store.Unfounded: {Otherwise: backlog.StateTodo, Next: "it will carry on from its work once that task is back"},

	// The session was cut short.
	store.Stopped:    {Spends: Restarts, Otherwise: backlog.StateBlocked, Refund: true, Next: nextCarriesOn},
	store.Died:       {Spends: Restarts, Otherwise: backlog.StateBlocked, Refund: true, Next: nextCarriesOn},
	store.Vanished:   {Spends: Restarts, Otherwise: backlog.StateBlocked, Refund: true, Next: nextCarriesOn},
	store.ShareSpent: {Spends: Restarts, Otherwise: backlog.StateBlocked, Refund: true, Next: nextCarriesOn},

	// Every other session would meet the same.
	store.HostRefused: {
		Otherwise: backlog.StateQueued, HoldsUp: true, Effect: HaltRun,
		Halts: "a check needs a host", GateHalts: "the {gate} needs a host",
	},
	store.RateLimit: {Otherwise: backlog.StateTodo, Refund: true, Effect: PauseRun, Next: nextCarriesOn},
	store.NoLogin: {
		Otherwise: backlog.StateTodo, Refund: true, Effect: HaltRun, Next: nextCarriesOn,
		Halts: "the agent is not logged in", GateHalts: "the {gate}'s agent is not logged in",
	},
	store.NoCredit: {
		Otherwise: backlog.StateTodo, Refund: true, Effect: HaltRun, Next: nextCarriesOn,
		Halts: "the agent's account has no credit", GateHalts: "the {gate}'s account has no credit",
	},
	store.CannotStart: {
		Otherwise: backlog.StateTodo, Refund: true, Effect: HaltRun, Next: nextCarriesOn,
		Halts: "a session cannot start", GateHalts: "the {gate} cannot start",
	},
}

// PolicyFor is a cause's row. A cause that this version does not know blocks its task.
func PolicyFor(cause store.Cause) Policy {
	if p, known := policies[cause]; known {
		return p
	}
	return Policy{Otherwise: backlog.StateBlocked}
}

// Allowance is a number of further sessions that a task may have, for one kind of reason.
type Allowance int

// The allowances. A person's retry makes them all whole.
const (
	NoAllowance Allowance = iota
	Repairs
	RedRepairs   // repairs on a base that fails the checks by itself
	TestRepairs  // the one for work that weakens base's tests
	KeyRepairs   // the one for work that holds a secret
	UnmetRepairs // the one for work that admits an unmet criterion
	Conflicts
	Rounds // sessions that a pull request's checks or reviews ask for
	Timeouts
	Restarts
)

// These bound the sessions that are nobody's fault, so that even those cannot go on all night.
// Each new conflict takes another landing, so a task in a busy file may fairly meet many.
const maxRestarts, maxConflicts = 8, 25

// counter is where a record counts an allowance, and how far it may count.
func (a Allowance) counter(used *store.Used, c config.Config) (count *int, limit int) {
	switch a {
	case Repairs:
		return &used.Repairs, c.MaxRepairs
	case RedRepairs:
		return &used.RedRepairs, c.MaxRepairs
	case TestRepairs:
		return &used.TestRepairs, min(1, c.MaxRepairs)
	case KeyRepairs:
		return &used.KeyRepairs, min(1, c.MaxRepairs)
	case UnmetRepairs:
		return &used.UnmetRepairs, min(1, c.MaxRepairs)
	case Conflicts:
		return &used.Conflicts, maxConflicts
	case Rounds:
		return &used.Rounds, c.PRMaxRounds
	case Timeouts:
		return &used.Timeouts, c.TimeoutMaxRetries
	case Restarts:
		return &used.Restarts, maxRestarts
	}
	return new(int), 0 // NoAllowance is always used up
}

// spend takes one from an allowance, and reports whether there was one to take.
func (a Allowance) spend(used *store.Used, c config.Config) bool {
	count, limit := a.counter(used, c)
	if *count >= limit {
		return false
	}
	*count++
	return true
}
