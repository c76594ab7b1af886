package store

import "autobuild/backlog"

// Set gives the record a new state and the reason for it.
func (r *Record) Set(state backlog.State, cause Cause, reason string) {
	r.Standing = Standing{State: state, Cause: cause, Reason: reason}
}

// SetBrief is Set with all that Brief will tell the next session.
func (r *Record) SetBrief(state backlog.State, b Brief) {
	r.Set(state, b.Cause, b.Reason)
	r.Evidence, r.Files, r.Hung = b.Evidence, b.Files, b.Hung
}

// ResetForRetry makes the task ready to run, with its allowances whole.
func (r *Record) ResetForRetry() {
	r.LeaveClosedPR()
	if r.State == backlog.StateDone || r.Undo {
		r.Amending = Amending{}
		r.SetAside()
		r.Standing = Standing{}
		r.Delivery = Delivery{CheckRuns: r.CheckRuns}
		r.Undo = false
	}
	r.State = backlog.StateTodo
	r.Used = Used{}
	if r.Inquiry.consent() == "" { // the question may be asked again, since there may have been nobody to answer it
		r.Inquiry.Findings = nil
	}
	r.Hold = false
}

// LeaveClosedPR gives the work a new pull request if its last was closed, unless that is reopened first.
func (r *Record) LeaveClosedPR() {
	if r.Cause != Closed {
		return
	}
	r.PR = PR{
		Pushed: r.PR.Pushed,
		Fork:   r.PR.Fork,
		Theirs: r.PR.Theirs,
		Seen:   r.PR.Seen,
		Closed: max(r.PR.Closed, r.PR.Number),
	}
}

// Rebase starts the record over for another base, since a record counts only for its own.
func (r *Record) Rebase(base string) {
	others := r.Others
	if r.ID != "" && r.Base != base {
		before := *r
		others = before.All()
	}
	r.SetAside()
	*r = Record{
		ID:       r.ID,
		Others:   others,
		Task:     r.Task,
		Created:  r.Created,
		Base:     base,
		Output:   Output{OldWork: r.OldWork},
		Spending: Spending{Sessions: r.Sessions},
	}
}

// Bind makes the record this task's. An earlier task's work stays reachable, but no session is told of it.
func (r *Record) Bind(t *backlog.Task) {
	if !r.Of(t) {
		spending := Spending{Sessions: r.Sessions, Run: r.Run}
		*r = Record{ID: r.ID, Others: r.Others, Task: r.Task, Base: r.Base, Spending: spending}
	}
	r.Created = t.Created
	r.forgetEndedAmendment(t)
}

// SetAside makes the next session start from base, or from the work in review that it is to amend.
// The work so far stays reachable.
func (r *Record) SetAside() {
	if r.HasWork() {
		r.OldWork = r.Work
	}
	if r.AmendsReview() {
		r.Work, r.Fork = r.Landed, r.Onto
	} else {
		r.Work, r.Fork = "", ""
		r.Followups = nil
	}
	if !r.AmendsDelivery() {
		r.keepWord(Output{})
	}
	r.Leftovers = nil
	r.Approved = nil
	r.Inquiry = Inquiry{}
	r.LeftOut = nil
	r.Unfiled = nil
	r.Squash = false
	r.NoChange = false
}

// SetLeftovers notes the files that a session left uncommitted.
func (r *Record) SetLeftovers(files []string) {
	const listed = 100
	r.Leftovers = files[:min(len(files), listed)]
	r.LeftoverCount = len(files)
}

// CommitLeftovers notes that the leftovers are now in a commit of the user's.
func (r *Record) CommitLeftovers() {
	if len(r.Leftovers) == 0 {
		return
	}
	r.CommittedCount = max(r.CommittedCount, len(r.Committed)) + max(r.LeftoverCount, len(r.Leftovers))
	r.Committed = append(r.Committed, r.Leftovers...)
	r.SetLeftovers(nil)
}
