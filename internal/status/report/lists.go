package report

import (
	"cmp"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
)

// kind is what has become of a task.
type kind int

const (
	open kind = iota
	landed
	reverted
	closedByHand
	doneElsewhere // its file says so, and autobuild landed nothing
	removed
)

func kindOf(it *review.Item) kind {
	r := it.Record
	switch {
	case it.Task.Status == backlog.Cancelled:
		return removed
	case it.ClosedByHand:
		return closedByHand
	case wasReverted(it.Row):
		return reverted
	case it.State != backlog.StateDone || r != nil && r.Undo:
		return open
	case it.Landed == "":
		return doneElsewhere
	}
	return landed
}

// wasReverted reports whether a task is held only because its file is no longer done, though its work had landed.
func wasReverted(row status.Row) bool {
	r, file := row.Record, row.Task.Status
	if row.State != backlog.StateHeld || r == nil || file.Held() || file == backlog.Done {
		return false
	}
	return r.State == backlog.StateDone || r.FollowsLanding()
}

// fill puts each item in one list, and works out the totals.
func (r *Report) fill(items []*review.Item) {
	review.Sort(items)
	for _, it := range items {
		period := r.Scope
		if r.Unread && !it.Read {
			period = Scope{}
		}
		r.list(Entry{Item: it, PeriodUSD: r.count(it.Detail, period)}, period)
		r.noteFlaky(it)
	}
	slices.SortStableFunc(r.NeedsYou, func(a, b Entry) int { return len(b.Unblocks) - len(a.Unblocks) })
	r.listUntouched()
}

func (r *Report) list(e Entry, period Scope) {
	list := &r.Unfinished
	switch kindOf(e.Item) {
	case removed:
		list = &r.Removed
	case closedByHand:
		list = &r.ByHand
	case doneElsewhere:
		e.Reason = "its file says that it is done, and none of its work landed"
		list = &r.ByHand
	case reverted:
		list = &r.Reverted
	case landed:
		list = r.listOfLanded(e, period)
	case open:
		list = r.listOfOpen(e)
	}
	*list = append(*list, e)
}

func (r *Report) listOfLanded(e Entry, period Scope) *[]Entry {
	switch {
	case !period.has(e.LandedAt):
		e.Reason = cmp.Or(e.Reason, "its work landed outside this period")
		return &r.Unfinished
	case e.Grade == store.Unchanged && len(e.Earlier) == 0:
		return &r.Unchanged
	}
	r.countLines(e, period)
	return &r.Landed
}

func (r *Report) listOfOpen(e Entry) *[]Entry {
	switch {
	case e.Stage == review.Waiting:
		return &r.NeedsYou
	case e.State == backlog.StateReview:
		return &r.InReview
	case e.State == backlog.StateDone:
		e.Reason = cmp.Or(e.Reason, "its undo has yet to be merged")
	}
	return &r.Unfinished
}

func (r *Report) noteFlaky(it *review.Item) {
	if it.Flaky == "" {
		return
	}
	at := slices.IndexFunc(r.Flaky, func(f Flaky) bool { return f.Check == it.Flaky })
	if at < 0 {
		at = len(r.Flaky)
		r.Flaky = append(r.Flaky, Flaky{Check: it.Flaky})
	}
	r.Flaky[at].Tasks = append(r.Flaky[at].Tasks, it.ID)
}
