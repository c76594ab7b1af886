package pr

import (
	"context"
	"fmt"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// update takes the one step that a task in review needs.
func (s *syncRound) update(ctx context.Context, w *trackedPR) error {
	if err := s.gatherFacts(ctx, w); err != nil {
		return err
	}
	switch w.nextStep() {
	case finish:
		return s.finish(ctx, w)
	case abandon:
		return s.abandon(w)
	case takeCommits:
		return s.takeCommits(ctx, w)
	case rebuild:
		return s.requeue(w, w.whyRebuilt())
	case publish:
		return s.publish(ctx, w)
	case repair:
		return w.finding()
	case nothing:
		return s.noteTrouble(w)
	}
	return nil
}

// finish deals with a pull request that the forge says is merged, while base as it was fetched does not.
func (s *syncRound) finish(ctx context.Context, w *trackedPR) error {
	r := w.record
	if w.pr.Base != r.Base {
		return reaper.Find(store.Closed, mergedElsewhere(w.pr, r, w.task))
	}
	if moved, err := s.baseMoved(ctx); moved || err != nil {
		return err
	}
	if s.base.Base == s.mergedOn {
		return errLagging
	}
	s.Changed = true
	s.Events.Say(event.Waiting, r.Task, "was merged into "+r.Base+", and has been reverted since")
	return integrate.RecordDone(ctx, s.p, []*store.Record{r})
}

// abandon is the finding for work that a person has turned down.
func (s *syncRound) abandon(w *trackedPR) *reaper.Finding {
	if w.deleted {
		reason := "its branch was deleted on " + s.p.Config.Remote + " without being merged"
		return reaper.Find(store.Closed, reason+offerAgain(w.record))
	}
	return reaper.Find(store.Closed, closedReason(w.record))
}

// requeue has the merge queue build, check and offer a task's work again.
func (s *syncRound) requeue(w *trackedPR, why string) error {
	w.record.Set(backlog.StateQueued, store.Complete, "")
	if err := s.save(w.record); err != nil {
		return err
	}
	crash.Point("pr-requeued")
	s.Events.Say(event.Note, w.task.ID, why+", so it is merged and checked again")
	return nil
}

func (w *trackedPR) whyRebuilt() string {
	switch {
	case w.edited:
		return "its task file has changed"
	case w.inherited:
		return "the forge's checks failed on what it was built on, and that has moved"
	case w.conflicts:
		return "it no longer merges cleanly into " + w.record.Base
	}
	return "what it was built on has moved"
}

func closedReason(r *store.Record) string {
	return "its pull request was closed without being merged" + offerAgain(r)
}

func offerAgain(r *store.Record) string {
	if r.Undo {
		return "; to offer the revert again, type: autobuild undo " + text.Quote(r.Task)
	}
	return "; to offer the same work again, type: autobuild approve " + text.Quote(r.Task)
}

func mergedElsewhere(pr forge.PR, r *store.Record, t *backlog.Task) string {
	const format = "its pull request was merged into %s, not %s; once that work is on %[2]s, set status: done in %s"
	return fmt.Sprintf(format, text.Line(pr.Base), r.Base, t.Path)
}
