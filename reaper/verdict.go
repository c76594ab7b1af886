// Package reaper judges finished work: the guards, the checks, and the one
// table from a cause to its consequence.
//
// It is not part of autobuild's library: its names may change in any release.
package reaper

import (
	"fmt"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/text"
)

// These bound the sessions that are nobody's fault, so that even those cannot go on all night.
// Each new conflict takes another landing, so a task in a busy file may fairly meet many.
const maxRestarts, maxConflicts = 8, 25

// Finding is why a task's work goes no further as it is.
type Finding struct {
	store.Brief
	Against string // the commit on which it was found
	RedBase bool   // that commit fails the checks by itself
	// Unproved says that the remote may be refusing every push, and not only this work.
	Unproved bool
	// Unwatched says that no supervisor was there: a person or a crash killed everything.
	Unwatched bool
}

// Find makes a Finding.
func Find(cause store.Cause, reason string, files ...string) *Finding {
	return &Finding{Brief: store.Brief{Cause: cause, Reason: reason, Files: files}}
}

// TextChanged is the finding on work for a task that now asks for something else.
func TextChanged() *Finding {
	return Find(store.TextChanged, "the task's title or body changed while it was being worked on")
}

func (f *Finding) Error() string { return f.Reason }

// Effect is what a finding means for the whole run.
type Effect int

// The effects.
const (
	CarryOn Effect = iota
	Pause          // start nothing until the limit lifts
	Halt           // start nothing more
)

// Judge applies the consequence of a finding to the task's record.
func Judge(r *store.Record, f Finding, c config.Config) Effect {
	used, next, effect, reason := &r.Used, backlog.StateTodo, CarryOn, f.Reason
	// spend takes one from an allowance, or gives the task up.
	spend := func(count *int, limit int, otherwise backlog.State) {
		if *count >= limit {
			next = otherwise
		} else {
			*count++
		}
	}
	unfinishedMerge := r.Session.Merging != "" && r.Session.Merging != r.Fork
	switch f.Cause {
	case store.ChecksFailed, store.NoDiff, store.NoResult, store.Markers, store.TextChanged:
		if !f.RedBase {
			spend(&used.Repairs, c.MaxRepairs, backlog.StateBlocked)
		} else if spend(&used.RedRepairs, c.MaxRepairs, backlog.StateQueued); next == backlog.StateQueued {
			f.Cause, reason = store.RedBase, "base fails the checks too, so this waits for base to change: "+reason
		}
	case store.VerifierRejected, store.LeftOut: // these are judgements, so a person has the last word
		spend(&used.Repairs, c.MaxRepairs, backlog.StateNeedsHuman)
	case store.TooLarge:
		r.Squash = true // a later commit that removes the bulk leaves it in this one
		if r.Session.For.Cause == store.TooLarge {
			next = backlog.StateNeedsHuman
		} else {
			spend(&used.Repairs, c.MaxRepairs, backlog.StateNeedsHuman)
		}
	case store.Refused:
		r.Squash = r.Squash || c.Push
		next = backlog.StateNeedsHuman
		if f.Unproved {
			next = backlog.StateQueued
		}
	case store.Conflict:
		if unfinishedMerge {
			spend(&used.Repairs, c.MaxRepairs, backlog.StateBlocked)
		} else {
			spend(&used.Conflicts, maxConflicts, backlog.StateBlocked)
		}
	case store.CIFailed, store.ChangesAsked:
		if spend(&used.Rounds, c.PRMaxRounds, backlog.StateBlocked); next == backlog.StateBlocked {
			reason += fmt.Sprintf(", and the pr_max_rounds of %d are used up", c.PRMaxRounds)
		}
		used.Repairs = 0
	case store.Deadline, store.Stalled:
		if spend(&used.Timeouts, c.TimeoutMaxRetries, backlog.StateTimeout); next == backlog.StateTodo {
			r.SetAside()
		}
	case store.GaveUp, store.Leak, store.Closed, store.TaskBudget:
		next = backlog.StateBlocked
	case store.Question, store.Protected, store.Unsaved, store.NoVerdict:
		next = backlog.StateNeedsHuman
	case store.InTheWay:
		next = backlog.StateQueued
	case store.Withdrawn:
	case store.RateLimit:
		r.Attempts, effect = r.Attempts-1, Pause
	case store.NoLogin, store.NoCredit, store.CannotStart:
		r.Attempts, effect = r.Attempts-1, Halt
	case store.Stopped, store.Died, store.Vanished, store.ShareSpent:
		// Spending bounds a session that had a share. Without one, "budget" is the agent's own word.
		if r.Attempts--; !f.Unwatched && !r.Hold && (f.Cause != store.ShareSpent || r.Session.CostUSD == 0 || r.Session.CapUSD == 0) {
			spend(&used.Restarts, maxRestarts, backlog.StateBlocked)
		}
	default:
		next, reason = backlog.StateBlocked, fmt.Sprintf("%s (%s)", reason, f.Cause)
	}
	if f.Cause == store.NoResult && r.Session.Early {
		used.Early++
	} else if effect == CarryOn {
		used.Early = 0
	}
	switch {
	case r.Hold:
		next, reason = backlog.StateHeld, "you stopped it"
	case r.Undo && next != backlog.StateQueued:
		next, reason = backlog.StateDone, "the undo did not land: "+reason
		r.Undo, r.Work, r.Fork = false, "", ""
	case next == backlog.StateTodo && OverBudget(r, c):
		next, f.Cause = backlog.StateBlocked, store.TaskBudget
		reason = fmt.Sprintf("it has used its task_budget_usd of $%.2f; %s", c.TaskBudgetUSD, reason)
	}
	r.Set(next, f.Cause, text.Head(reason, 8<<10))
	r.Evidence, r.Files, r.Against = f.Evidence, f.Files[:min(len(f.Files), 200)], f.Against
	return effect
}

// Cent is the least that a session is started with.
const Cent = 0.01

// OverBudget reports whether the task may cost no more.
func OverBudget(r *store.Record, c config.Config) bool {
	return c.TaskBudgetUSD > 0 && r.Used.CostUSD > 0 && c.TaskBudgetUSD-r.Used.CostUSD < Cent/2
}

// RefundAttempts gives back the attempts whose agent failed before its first tool call, for a fault that was not the task's.
func RefundAttempts(r *store.Record, reason string) {
	r.Attempts -= r.Used.Early
	repairs := r.Used.Early
	if r.State == backlog.StateBlocked {
		repairs-- // the last failure bought none
	}
	r.Used.Repairs, r.Used.Early = max(0, r.Used.Repairs-repairs), 0
	r.Set(backlog.StateTodo, store.CannotStart, reason)
}
