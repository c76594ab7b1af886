package scheduler

import (
	"context"
	"errors"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/reaper"
)

// judge records the consequence of a finding, for the task and for the run.
func (l *loop) judge(ctx context.Context, known *store.Record, f *reaper.Finding) error {
	r := *known
	f.Opened = l.p.PersonHas(r.Task)
	policy := reaper.Judge(&r, *f, l.p.Config)
	if policy.Effect == reaper.PauseRun { // first, so that no kill can leave the task ready and the pause unknown
		if err := l.pause(r.Session.Start, r.Session.ResetAt, r.Reason); err != nil {
			return err
		}
		crash.Point("pause-recorded")
	}
	l.noteObstacle(known, f)
	stillWaits := known.Kind == store.Verdict && r.State == backlog.StateQueued && r.Reason == known.Reason
	if stillWaits && policy.Effect != reaper.HaltRun {
		l.merging.parked[r.Task] = r.ID
		return nil
	}
	err := l.p.Append(&r, store.Verdict)
	if errors.Is(err, store.ErrStale) {
		l.again()
		return l.refresh(r.Task)
	}
	if err != nil {
		return err
	}
	crash.Point("verdict-recorded")
	l.records[r.Task] = &r
	switch r.State {
	case backlog.StateQueued:
		l.merging.parked[r.Task] = r.ID
	case backlog.StateNeedsHuman:
		l.notify(ctx, notifyHuman, r.Task+": "+r.Reason)
	}
	l.Events.Emit(reaper.Announcement(&r, l.p.Config))
	if policy.Effect == reaper.HaltRun {
		l.halt(policy.Halts + ": " + r.Reason)
	}
	if reaper.FailedAtOnce(&r, *f) {
		return l.suspectAgent(&r)
	}
	return nil
}

// noteObstacle remembers what work waits for, so that it is not tried again before that has changed.
func (l *loop) noteObstacle(r *store.Record, f *reaper.Finding) {
	switch {
	case f.RedBase && l.strategy.SharedLane():
		l.redAt = f.Against
	case f.RedBase: // the work may stand on other work in review
		l.redAt = l.base.Base
	case f.Cause == store.Refused && r.Squash: // otherwise it is first tried as one commit
		l.merging.refusedAt[r.Task] = f.Against
	case f.Cause == store.InTheWay:
		// The pause counts from the end of a try, or slow tries would never let the run rest.
		l.merging.retriedAt = time.Now()
	}
}
