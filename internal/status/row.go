package status

import (
	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// Row is one task.
type Row struct {
	ID        string        `json:"id"`
	Title     string        `json:"title"`
	State     backlog.State `json:"state"`
	Reason    string        `json:"reason"`
	Priority  int           `json:"priority"`
	DependsOn []string      `json:"depends_on"`
	Attempts  int           `json:"attempts"`
	CostUSD   float64       `json:"cost_usd"`
	Branch    string        `json:"branch"`
	PRURL     string        `json:"pr_url"`

	Estimate    bool        `json:"cost_estimated,omitempty"`
	Unpriced    int64       `json:"unpriced_tokens,omitempty"` // of the sessions that reported no cost
	Cause       store.Cause `json:"cause,omitempty"`
	Uncommitted bool        `json:"uncommitted,omitempty"` // a run does not see its file as it is in the checkout
	Next        string      `json:"next,omitempty"`        // the command that would move it on
	Close       string      `json:"close,omitempty"`       // the one to type instead, if it needs no change after all

	// Worktree is where a person has the task open.
	Worktree string `json:"worktree,omitempty"`
	// NewCommits says that they have committed there, and no run has picked that up.
	NewCommits bool `json:"-"`

	// ClosedByHand says that the task is done on a person's word.
	ClosedByHand bool `json:"closed_by_hand,omitempty"`

	// Amending says that a change to its landed work, or to its work in review, is open.
	Amending bool `json:"amending,omitempty"`

	// Only work that is on base, in review or held for review has these.
	Grade   store.Grade    `json:"grade,omitempty"`
	Receipt *store.Receipt `json:"receipt,omitempty"`

	Task   *backlog.Task `json:"-"`
	Record *store.Record `json:"-"` // nil if it was never tried on this base

	Flags workspace.Flags `json:"-"`
}

// Command is a command line that acts on the task. The words that follow its id must already be quoted.
func (r Row) Command(name string, rest ...string) string {
	return r.Flags.Command(append([]string{name, text.Quote(text.Redact(r.ID))}, rest...)...)
}

// noIDs is an empty list in JSON, where nil would be null.
var noIDs = []string{}

// newRow describes a task. pending is why a run does not see its file as it is, if it does not.
func newRow(p *workspace.Project, t *backlog.Task, standing backlog.Standing, r *store.Record, pending string) Row {
	row := Row{
		ID:        t.ID,
		Title:     t.Title,
		State:     standing.State,
		Reason:    standing.Reason,
		Priority:  t.Priority,
		DependsOn: t.DependsOn,
		Task:      t,
		Flags:     p.Flags,

		ClosedByHand: standing.State == backlog.StateDone && t.ClosedByHand(),
	}
	if row.DependsOn == nil {
		row.DependsOn = noIDs
	}
	if r != nil {
		row.fillFrom(r)
	}
	row.noteClosing()
	row.noteAmendment()
	isNext := row.State == backlog.StateTodo || row.State == backlog.StateQueued
	if isNext && LacksChecks(p, t) {
		row.Reason = NoChecks
	}
	row.Next = nextCommand(p, row)
	if row.mayNeedNoChange() {
		row.Close = row.Command("close")
	}
	if pending != "" {
		row.Uncommitted = true
		if row.Reason != "" {
			pending += "; " + row.Reason
		}
		row.Reason = pending
	}
	return row
}

func (r *Row) fillFrom(record *store.Record) {
	r.Record = record
	r.Attempts = record.Attempts
	r.CostUSD = record.CostUSD
	r.Estimate = record.Estimate
	r.Unpriced = record.Unpriced
	r.PRURL = record.PR.URL
	landed := record.State == backlog.StateDone
	if !landed && record.State == r.State && !record.Cause.Finished() {
		r.Cause = record.Cause
	}
	if !landed && (record.HasWork() || record.Kind == store.Started) {
		r.Branch = record.Branch()
	}
	if r.State == backlog.StateDone && (landed || record.Undo) {
		r.Reason = record.Reason
	}
	if stillDelivered(r.State, record) {
		r.setReceipt(&record.Receipt)
	}
	if r.Cause == store.HeldForReview && r.State.Failed() && record.Passed != nil {
		r.setReceipt(record.Passed)
	}
}

// mayNeedNoChange reports whether the task is stuck, and its last session saw no need to change anything.
func (r Row) mayNeedNoChange() bool {
	isStuck := r.State.Failed() && r.Record != nil && !r.Amending
	return isStuck && (r.Record.NoChange || r.Cause == store.NoDiff)
}

// nextCommand is what a person would type to move a task on.
func nextCommand(p *workspace.Project, row Row) string {
	switch row.State {
	case backlog.StateTodo, backlog.StateWaiting, backlog.StateDone:
		return ""
	case backlog.StateInvalid:
		return "autobuild lint"
	}
	remedy := reaper.PolicyFor(row.Cause).Remedy
	stoppedByPerson := row.State == backlog.StateHeld && !row.Task.Status.Held()
	switch {
	case remedy == reaper.Answer:
		return row.Command("answer", `"your answer"`)
	case row.Cause == store.Refused && p.Config.Push: // a session can take out what the remote refuses
		return row.Command("retry")
	case remedy == reaper.Approve && row.State.Failed():
		return row.Command("approve")
	case row.State.Failed(), stoppedByPerson:
		return row.Command("retry")
	case row.State == backlog.StateReview && p.Config.Integration == config.ModeBranch:
		return "git merge " + text.Quote(row.Branch)
	case row.State == backlog.StateQueued, row.State == backlog.StateReview && !row.Record.Published():
		return p.CarryOn()
	}
	return ""
}

// NeedsPerson reports whether the task has gone wrong, or its finished work is held up, until a person acts.
func (r Row) NeedsPerson() bool {
	heldUp := reaper.PolicyFor(r.Cause).HoldsUp
	return r.State.Failed() || r.State == backlog.StateQueued && heldUp
}

// Unfinished reports whether a run that ends with the task like this has left work.
func (r Row) Unfinished() bool {
	switch r.State {
	case backlog.StateDone, backlog.StateHeld, backlog.StateWaiting: // what a task waits on speaks for it
		return r.Record != nil && r.Record.Undo && r.Record.State == backlog.StateQueued
	case backlog.StateReview:
		return r.Next == r.Flags.Command("run")
	}
	return true
}
