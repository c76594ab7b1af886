package reaper

import (
	"fmt"
	"strconv"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/text"
)

// Judge applies the policy of a finding to the task's record, and returns that policy.
func Judge(r *store.Record, f Finding, c config.Config) Policy {
	f = onFailedClosing(r, f, c.MaxRepairs)
	p := adjusted(PolicyFor(f.Cause), r, f)
	v := verdict{state: p.Otherwise, cause: f.Cause, reason: f.Reason}
	waitsForBase := f.Opened && f.RedBase
	if !waitsForBase && p.Spends.spend(&r.Used, c) {
		v.state = backlog.StateTodo
	} else {
		v.explainGivingUp(p, c)
	}
	updateWork(r, f, c, p.Afresh && v.state == backlog.StateTodo)
	updateCounts(r, f, p)
	updateInquiry(r, f)
	v.overrule(r, c)

	const mostFiles = 200
	brief := f.Brief
	brief.Cause, brief.Reason = v.cause, text.Head(v.reason, 8<<10)
	brief.Files = f.Files[:min(len(f.Files), mostFiles)]
	r.SetBrief(v.state, brief)
	r.Against = f.Against
	r.Passed = f.Receipt
	r.Wants = f.Approvals[:min(len(f.Approvals), mostFiles)]
	return p
}

// adjusted is a policy with the exceptions that depend on more than the cause.
func adjusted(p Policy, r *store.Record, f Finding) Policy {
	unfinishedMerge := r.Session.Merging != "" && r.Session.Merging != r.Fork
	switch {
	case f.RedBase: // the work may be sound, so it is kept for a better base
		p.Spends, p.Otherwise = RedRepairs, backlog.StateQueued
	case f.Unproved:
		p.Otherwise = backlog.StateQueued
	case f.Opened && !p.Refund:
		p.Spends = NoAllowance
	case f.Cause == store.Conflict && unfinishedMerge: // it was handed this merge, and failed at it
		p.Spends = Repairs
	case f.Cause == store.TooLarge && r.Session.For.Cause == store.TooLarge: // it has been asked, and needs it all
		p.Spends = NoAllowance
	case f.Cause == store.TestsWeakened && r.PR.Theirs != "": // a repair might take back what a person pushed
		p.Spends = NoAllowance
	case p.Spends == Restarts && isExcused(r, f):
		p.Spends, p.Otherwise = NoAllowance, backlog.StateTodo
	}
	return p
}

// isExcused reports whether a session was cut short in a way that cannot repeat by itself all night.
func isExcused(r *store.Record, f Finding) bool {
	// Spending bounds a session that had a share. Without one, "budget" is the agent's own word.
	spentShare := f.Cause == store.ShareSpent && r.Session.CostUSD != 0 && r.Session.CapUSD != 0
	return f.Unwatched || r.Hold || spentShare
}

// verdict is what a record is about to be set to.
type verdict struct {
	state  backlog.State
	cause  store.Cause
	reason string
}

// explainGivingUp says why no session follows, where the finding does not make that plain.
func (v *verdict) explainGivingUp(p Policy, c config.Config) {
	_, known := policies[v.cause]
	switch {
	case !known:
		v.reason = fmt.Sprintf("%s (%s)", v.reason, v.cause)
	case p.Spends == RedRepairs:
		v.cause = store.RedBase
		v.reason = "base fails the checks too, so this waits for base to change: " + v.reason
	case p.Spends == Rounds:
		v.reason += fmt.Sprintf(", and the pr_max_rounds of %d are used up", c.PRMaxRounds)
	}
}

// overrule applies what comes before any policy: a person's stop, an undo and the task's budget.
func (v *verdict) overrule(r *store.Record, c config.Config) {
	switch {
	case r.Hold:
		v.state, v.reason = backlog.StateHeld, "you stopped it"
	case r.Undo && v.state != backlog.StateQueued: // no session repairs a revert
		v.state, v.reason = backlog.StateDone, "the undo did not land: "+v.reason
		r.Undo = false
		r.Work, r.Fork = "", ""
	case v.state == backlog.StateTodo && OverBudget(r, c):
		v.state, v.cause = backlog.StateBlocked, store.TaskBudget
		v.reason = fmt.Sprintf("it has used its task_budget_usd of $%.2f; %s", c.TaskBudgetUSD, v.reason)
	}
}

func updateWork(r *store.Record, f Finding, c config.Config, afresh bool) {
	// A later commit that removes the bulk, or what the remote refuses, would leave it in this one.
	if f.Cause == store.TooLarge || f.Cause == store.Refused && c.Push {
		r.Squash = true
	}
	if afresh {
		r.SetAside()
	}
}

func updateCounts(r *store.Record, f Finding, p Policy) {
	if p.Refund {
		r.Attempts--
	}
	if p.Spends == Rounds { // each round has its own repairs
		r.Used.Repairs, r.Used.TestRepairs, r.Used.KeyRepairs, r.Used.UnmetRepairs = 0, 0, 0, 0
	}
	if FailedAtOnce(r, f) {
		r.Used.Early++
	} else if p.Effect == CarryOn {
		r.Used.Early = 0
	}
}

// FailedAtOnce reports whether the agent failed before its first tool call, which may be no fault of the task's.
func FailedAtOnce(r *store.Record, f Finding) bool {
	return f.Cause == store.NoResult && r.Session.Early
}

// RefundAttempts gives back the attempts whose agent failed at once, for a fault that was not the task's.
func RefundAttempts(r *store.Record, reason string) {
	r.Attempts -= r.Used.Early
	repairs := r.Used.Early
	if r.State == backlog.StateBlocked {
		repairs-- // the last failure bought none
	}
	r.Used.Repairs = max(0, r.Used.Repairs-repairs)
	r.Used.Early = 0
	r.Set(backlog.StateTodo, store.CannotStart, reason)
}

// Announcement tells the user of a record that has just been judged.
func Announcement(r *store.Record, c config.Config) event.Event {
	reason := text.Head(r.Reason, 600)
	e := event.Event{Kind: event.Stuck, Task: r.Task, Cause: string(r.Cause), Message: string(r.State) + ": " + reason}
	switch r.State {
	case backlog.StateTodo:
		e.Kind, e.Message = event.Retrying, reason+"; "+nextStep(r, c)
	case backlog.StateQueued, backlog.StateHeld:
		e.Kind = event.Waiting
	}
	return e
}

func nextStep(r *store.Record, c config.Config) string {
	p := PolicyFor(r.Cause)
	used := r.Used
	used.Repairs = max(used.Repairs, used.RedRepairs)
	count, limit := p.Spends.counter(&used, c)
	return strings.NewReplacer("{used}", strconv.Itoa(*count), "{limit}", strconv.Itoa(limit)).Replace(p.Next)
}
