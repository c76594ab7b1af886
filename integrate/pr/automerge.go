package pr

import (
	"context"
	"errors"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/text"
)

// autoMerge merges at most one pull request, or brings one up to date, and notes what the rest wait for.
func (s *syncRound) autoMerge(ctx context.Context, tasks []*backlog.Task, open []*trackedPR) error {
	for _, w := range open {
		if err := s.noteHold(ctx, w); err != nil {
			return err
		}
	}
	updating := slices.ContainsFunc(tasks, s.isBeingUpdated)
	for _, i := range s.plan(open, updating).merge {
		_, err := s.forTask(ctx, open[i], func() error { return s.merge(ctx, open[i]) })
		if s.Changed || err != nil {
			return err
		}
	}
	plan := s.plan(open, updating) // again, with the forge's refusals
	s.Waiting = plan.waiting
	for i, w := range open {
		var err error
		if i == plan.update {
			err = s.requeue(w, "it is next to be merged, and "+w.record.Base+" has moved")
		} else {
			err = s.noteWait(w.record, plan.why[i])
		}
		if err != nil && !errors.Is(err, store.ErrStale) {
			return err
		}
	}
	return nil
}

// isBeingUpdated reports whether a task's pull request is back in the merge queue.
func (s *syncRound) isBeingUpdated(t *backlog.Task) bool {
	r := s.record(t.ID)
	if r == nil || t.Status.Held() {
		return false
	}
	return r.State == backlog.StateQueued && r.Cause == store.Complete && r.PR.Number != 0
}

func (s *syncRound) plan(open []*trackedPR, updating bool) mergePlan {
	var pulls []facts
	for _, w := range open {
		pulls = append(pulls, w.facts)
	}
	return planMerges(pulls, updating, patienceOf(s.p.Config), time.Now())
}

// noteWait records and tells what a pull request waits for, if that is news.
func (s *syncRound) noteWait(r *store.Record, why string) error {
	reason := r.PR.URL + " " + why
	if why == "" || r.PR.URL == "" || r.Reason == reason {
		return nil
	}
	r.Reason = reason
	s.Events.Say(event.Waiting, r.Task, reason)
	return s.p.Append(r, store.Verdict)
}

func (s *syncRound) merge(ctx context.Context, w *trackedPR) error {
	if w.cached {
		return nil // only on what the forge says now
	}
	if s.base.Base == s.mergedOn {
		return errLagging
	}
	if moved, err := s.baseMoved(ctx); moved || err != nil {
		return err
	}
	crash.Point("pr-merging")
	err := s.forge.Merge(ctx, w.pr.Number, w.record.Work, forge.Style(s.p.Config.MergeStyle))
	switch {
	case err == nil:
		crash.Point("pr-merged")
		s.mergedOn = s.base.Base
	case errors.Is(err, forge.ErrMerged), errors.Is(err, forge.ErrClosed): // the next round sees how it ended
	case errors.Is(err, forge.ErrNotYet), errors.Is(err, forge.ErrHeadMoved):
		w.refusal = "is not merged: " + text.Head(text.Line(err.Error()), 300)
		if w.refused.IsZero() {
			w.refused = time.Now()
		}
		return nil
	default:
		return err
	}
	w.read = time.Time{}
	s.Changed = true
	return nil
}
