package pr

import (
	"context"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/event"
	"autobuild/internal/status"
	"autobuild/reaper"
)

// trackedPR is what is known of a task in review. It lasts as long as the task's work stays the same.
type trackedPR struct {
	facts

	task   *backlog.Task
	record *store.Record
	work   string

	stackOf  string // the commits from which stack was worked out
	pr       forge.PR
	failed   []forge.Check
	unseen   []forge.Feedback
	read     time.Time // when the forge was asked
	cached   bool      // that was in an earlier round
	hold     *reaper.Finding
	holdOf   string // the record for which hold was worked out
	failures int    // in a row
}

// track returns what is known of a task, which is nothing yet if its work or its pull request is new.
func (s *syncRound) track(t *backlog.Task, r *store.Record) *trackedPR {
	w := s.tracked[t.ID]
	if w == nil || !w.isAbout(r) {
		w = &trackedPR{work: r.Work}
		s.tracked[t.ID] = w
	}
	w.task, w.record = t, r
	return w
}

func (w *trackedPR) isAbout(r *store.Record) bool {
	samePR := w.pr.Number == 0 || w.pr.Number == r.PR.Number
	return samePR && w.work == r.Work
}

// gatherFacts fills in w.facts, from the records, git and the forge.
func (s *syncRound) gatherFacts(ctx context.Context, w *trackedPR) (err error) {
	r, tip := w.record, s.tips[w.task.ID]
	w.undo = r.Undo
	w.edited = !r.Undo && r.Hash != w.task.Hash
	w.unchecked = !r.Undo && status.LacksChecks(s.p, w.task)
	w.pushed = r.PR.Time
	if !r.FollowsLanding() {
		w.needs, w.unready = s.unmergedDependencies(r.Task)
	}
	if r.Undo {
		w.needs, w.unready, err = s.unmergedUndos(r)
		if err != nil {
			return err
		}
	}
	w.overtaken, err = s.overtaken(ctx, w, tip)
	if err != nil {
		return err
	}
	if !w.unready {
		if err := s.measureStack(ctx, w); err != nil {
			return err
		}
	}
	w.deleted = tip == "" && r.Published() && r.PR.Base != ""
	lacksPR := s.forge != nil && r.PR.Number == 0
	upToDate := r.PR.Base == w.target && r.PR.Sessions == r.Sessions
	w.published = r.Published() && upToDate && !lacksPR
	if s.forge == nil || lacksPR {
		return nil
	}
	w.cached = s.quick && w.wasJustFoundIdle()
	if w.cached {
		return nil
	}
	return s.askForge(ctx, w)
}

// wasJustFoundIdle reports whether the forge was asked a moment ago, and there is nothing to do.
func (w *trackedPR) wasJustFoundIdle() bool {
	const moment = 15 * time.Second
	return time.Since(w.read) < moment && w.published && w.nextStep() == nothing
}

// unmergedDependencies lists them, and reports whether one is not yet in review with its work pushed.
func (s *syncRound) unmergedDependencies(task string) (ids []string, unready bool) {
	for _, t := range s.dependencies(task) {
		if t.Status == backlog.Done {
			continue
		}
		ids = append(ids, t.ID)
		parent := s.record(t.ID)
		isReady := parent != nil && parent.State == backlog.StateReview && parent.Published()
		unready = unready || !isReady
	}
	return ids, unready
}

// askForge reads a pull request and, if it holds the task's work, its checks and reviews.
func (s *syncRound) askForge(ctx context.Context, w *trackedPR) (err error) {
	r := w.record
	w.read = time.Time{}
	w.pr, err = s.forge.PR(ctx, r.PR.Number)
	if err != nil {
		return err
	}
	w.state, w.draft = w.pr.State, w.pr.Draft
	w.elsewhere = w.pr.Base != r.Base
	if w.state != forge.StateOpen || !w.published {
		return nil
	}
	ci, err := s.forge.CI(ctx, r.Work)
	if err != nil {
		return err
	}
	feedback, err := s.forge.Feedback(ctx, r.PR.Number)
	if err != nil {
		return err
	}
	ci, err = s.withoutInherited(ctx, w, ci)
	if err != nil {
		return err
	}
	if ci.State != w.ci {
		w.refused = time.Time{}
	}
	w.ci, w.failed = ci.State, ci.Failed
	w.unseen, w.vetoed = unseenFeedback(feedback, r.PR.Seen)
	w.asked = slices.ContainsFunc(w.unseen, func(f forge.Feedback) bool { return f.AsksChanges })
	w.read = time.Now()
	return nil
}

// withoutInherited takes out of ci the checks that also fail on the commit that the work
// stands on, since no session on this task should pay for those.
func (s *syncRound) withoutInherited(ctx context.Context, w *trackedPR, ci forge.CI) (forge.CI, error) {
	r, wasInherited := w.record, w.inherited
	w.inherited = false
	if ci.State != forge.CIFailed {
		return ci, nil
	}
	below, err := s.forge.CI(ctx, r.Fork)
	if err != nil {
		return ci, err
	}
	if below.State == forge.CIPending && time.Since(r.PR.Time) < patienceOf(s.p.Config).checks {
		return forge.CI{State: forge.CIPending}, nil
	}
	ci.Failed = slices.DeleteFunc(ci.Failed, func(c forge.Check) bool {
		return slices.ContainsFunc(below.Failed, func(other forge.Check) bool { return other.Name == c.Name })
	})
	w.inherited = len(ci.Failed) == 0
	toldElsewhere := w.behind || s.p.Config.PRAutoMerge // by the rebuild, or by autoMerge
	if w.inherited && !wasInherited && !toldElsewhere {
		s.Events.Say(event.Waiting, r.Task, r.PR.URL+" "+inheritedFailure)
	}
	return ci, nil
}
