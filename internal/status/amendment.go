package status

import (
	"autobuild/backlog"
	"autobuild/internal/text"
)

// noteAmendment says of a task whose delivered work is being amended what was asked, or what stays if that has failed.
func (r *Row) noteAmendment() {
	record := r.Record
	r.Amending = record != nil && record.AmendsDelivery() && record.WantedBy(r.Task)
	if !r.Amending {
		return
	}
	stays := "the work in review stays as it is"
	if record.Reopened != "" {
		stays = "the work that landed stays as it is"
	}
	asked := last(record.Amendments)
	switch {
	case r.State.Failed(), r.State == backlog.StateHeld:
		r.Reason = "not amended, and " + stays + ": " + r.Reason
		r.Close = r.Command("amend", "--drop")
	case r.Reason == "" && asked != nil:
		r.Reason = "amendment: " + text.Head(text.Line(*asked), 200)
	}
}
