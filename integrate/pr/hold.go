package pr

import (
	"context"

	"autobuild/integrate"
	"autobuild/internal/text"
)

// noteHold finds whether hold_for_review keeps pr_auto_merge from a pull request.
// If so, the record is told what `approve` would release, and is stored when the wait is noted.
func (s *syncRound) noteHold(ctx context.Context, w *trackedPR) error {
	r := w.record
	if w.holdOf != r.ID {
		c := &integrate.Candidate{
			Task: w.task, Record: r, Onto: r.Fork, Commit: r.Work, Flaky: r.Flaky, Receipt: r.Receipt,
		}
		hold, err := integrate.Hold(ctx, s.p, c)
		if err != nil {
			return err
		}
		w.hold, w.holdOf = hold, r.ID
	}
	w.held = ""
	if w.hold != nil {
		w.held = "is " + w.hold.Reason + "; merge it yourself, or type: autobuild approve " + text.Quote(r.Task)
		r.Wants = w.hold.Approvals
	}
	return nil
}
