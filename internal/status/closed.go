package status

import (
	"time"

	"autobuild/backlog"
)

// This file keeps a task that a person closed from passing as checked work. It may have a receipt all the same:
// of work that was in review, or of a landing that was reverted.

// noteClosing gives the reason for which a person closed or dropped the task, if one did.
func (r *Row) noteClosing() {
	note := r.Task.ClosingNote
	switch {
	case r.ClosedByHand:
		r.Reason = "closed by hand, not checked: " + note
	case r.State == backlog.StateHeld && r.Task.Status == backlog.Cancelled && note != "":
		r.Reason = "dropped by hand: " + note
	}
}

func forgetLandingsOfClosed(details []*Detail) {
	for _, d := range details {
		if d.ClosedByHand {
			d.Landed, d.LandedAt = "", time.Time{}
			d.Diff, d.Proof = nil, nil
		}
	}
}
