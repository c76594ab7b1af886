package integrate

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
	c := s.p.Config
	updating := slices.ContainsFunc(tasks, func(t *backlog.Task) bool {
		r := s.p.Own(s.records[t.ID])
		return r != nil && r.State == backlog.StateQueued && r.Cause == store.Complete && r.PR.Number != 0 && !t.Status.Held()
	})
	decide := func() round {
		pulls := make([]pull, len(open))
		for i, w := range open {
			pulls[i] = w.pull
		}
		return plan(pulls, updating, patience{time.Duration(c.PRGraceSeconds) * time.Second, time.Duration(c.CheckTimeoutSeconds) * time.Second}, time.Now())
	}
	for _, i := range decide().merge {
		if _, err := s.attempt(ctx, open[i], func() error { return s.merge(ctx, open[i]) }); s.Changed || err != nil {
			return err
		}
	}
	next := decide()
	s.Waiting = next.waiting
	for i, w := range open {
		var err error
		if r, reason := w.record, w.record.PR.URL+" "+next.why[i]; i == next.update {
			err = s.requeue(w, "it is next to be merged, and "+r.Base+" has moved")
		} else if next.why[i] != "" && r.PR.URL != "" && r.Reason != reason {
			r.Reason = reason
			s.events.Say(event.Waiting, r.Task, reason)
			err = s.p.Append(r, store.Verdict)
		}
		if err != nil && !errors.Is(err, store.ErrStale) {
			return err
		}
	}
	return nil
}

func (s *syncRound) merge(ctx context.Context, w *trackedPR) error {
	if w.recalled {
		return nil // only on what the forge says now
	} else if s.base.Base == s.mergedOn {
		return errLagging
	}
	if moved, err := s.baseMoved(ctx); moved || err != nil {
		return err
	}
	crash.Point("pr-merging")
	switch err := s.forge.Merge(ctx, w.pr.Number, w.record.Work, forge.Style(s.p.Config.MergeStyle)); {
	case errors.Is(err, forge.ErrNotYet), errors.Is(err, forge.ErrHeadMoved):
		if w.refusal = "is not merged: " + text.Head(text.Line(err.Error()), 300); w.refused.IsZero() {
			w.refused = time.Now()
		}
		return nil
	case err == nil:
		crash.Point("pr-merged")
		s.mergedOn = s.base.Base
	case !errors.Is(err, forge.ErrMerged) && !errors.Is(err, forge.ErrClosed):
		return err
	}
	w.read, s.Changed = time.Time{}, true
	return nil
}
