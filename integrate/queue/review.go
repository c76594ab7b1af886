package queue

import (
	"context"
	"slices"

	"autobuild/integrate"
	"autobuild/reaper"
)

// holdForReview takes out of a batch that has passed the work that hold_for_review keeps, and reports whether there
// was any. The rest is then checked again, unless it has passed a check that had none of that work in it.
func (q *Queue) holdForReview(ctx context.Context, l *lane, batch []*entry) (held bool, err error) {
	if !q.Strategy.SharedLane() { // nothing lands from here
		return false, nil
	}
	last := batch[len(batch)-1]
	findings := make([]*reaper.Finding, len(batch))
	for i, e := range batch {
		checked := *e.candidate
		checked.Receipt = last.receiptOf(e)
		checked.Receipt.Commit = last.candidate.Commit
		findings[i], err = integrate.Hold(ctx, q.p, &checked)
		if err != nil {
			return false, err
		}
		held = held || findings[i] != nil
	}
	if !held {
		return false, nil
	}
	q.shareProof(batch)
	for i, e := range slices.Backward(batch) { // since removing an entry deletes the check logs of those behind it
		if f := findings[i]; f != nil {
			f.Against = l.onto
			e.record.Keep = append(e.record.Keep, f.Receipt.Commit)
			q.remove(l, e, f)
		}
	}
	return true, nil
}
