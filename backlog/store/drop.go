package store

import (
	"cmp"
	"slices"

	"autobuild/backlog"
)

// DropAmendment puts the record back as it was before its open amendment, going by the task's history.
// What was spent stays counted, and what was written stays reachable.
// tip is where the task's branch is, and the result is where it belongs: "" if it is not needed.
func (r *Record) DropAmendment(history []*Record, tip string) (branch string) {
	history = slices.DeleteFunc(slices.Clone(history), func(h *Record) bool { return h.Base != r.Base })
	var before Record
	if r.Reopened != "" {
		before = r.beforeReopening(history)
	} else {
		before, branch = r.beforeAmending(history)
	}
	if branch != "" && before.Sessions == r.Sessions { // all that is on it is a person's
		branch = tip
	}
	if r.HasWork() && r.Work != before.Work && r.Work != branch {
		before.OldWork = r.Work
	}
	if tip != branch { // until the branch has moved, its tip must not pass for a person's work
		before.Stale = tip
	}
	before.Keep = append(slices.Clone(r.Keep), r.Work)
	// The sessions since have changed nothing of what was verified or pushed.
	if before.Verification.Session == before.Sessions {
		before.Verification.Session = r.Sessions
	}
	if before.PR.Sessions == before.Sessions {
		before.PR.Sessions = r.Sessions
	}
	r.Hash = cmp.Or(before.Hash, r.Hash)
	r.Standing, r.Output, r.Steering, r.Delivery = before.Standing, before.Output, before.Steering, before.Delivery
	r.Verification, r.Inquiry = before.Verification, before.Inquiry
	return branch
}

// beforeReopening is the record of the landing that is being amended.
func (r *Record) beforeReopening(history []*Record) (before Record) {
	last := len(r.Earlier) - 1
	l := r.Earlier[last]
	// A fresh clone knows no more than this.
	before.Delivery = Delivery{Onto: l.Onto, Landed: l.Landed, Receipt: l.Receipt, Earlier: r.Earlier[:last]}
	for _, h := range history {
		isDelivered := h.State == backlog.StateDone || h.State == backlog.StateReview
		if isDelivered && h.Landed == l.Landed && !h.Undo {
			before = *h
		}
	}
	before.Reopened = ""
	before.Set(backlog.StateDone, "", "its amendment was dropped, and the work that landed stays as it is")
	before.PR.Pushed = r.PR.Pushed // so a run deletes the remote's branch, which closes its pull request
	before.PR.Closed = max(r.PR.Closed, r.PR.Number)
	return before
}

// beforeAmending is the record of the work in review that is being amended,
// and the tip of its branch then, which may have had a person's commits.
func (r *Record) beforeAmending(history []*Record) (before Record, branch string) {
	for i, h := range history[:len(history)-1] {
		inSession := h.Kind == Started || h.Kind == Exited
		if !inSession && !h.AmendsReview() {
			before, branch = *h, history[i+1].Work
		}
	}
	return before, branch
}
