package scheduler

import (
	"context"
	"errors"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/reaper"
)

// undosOnHold names the queued undos whose turn has not come. They go through the merge queue one at a time, so that
// each is checked as base will have it: first those that another needs, and otherwise the newest landing.
func (l *loop) undosOnHold() map[string]bool {
	queued := map[string]bool{}
	var undos []*store.Record
	for id, r := range l.records {
		if !l.p.Own(r).UndoIs(backlog.StateQueued) {
			continue
		}
		if t := l.base.Task(id); t != nil && t.Status == backlog.Done {
			queued[id] = true
			undos = append(undos, r)
		}
	}
	slices.SortFunc(undos, store.NewestUndoFirst)
	onHold := map[string]bool{}
	turnIsTaken := false
	for _, r := range undos {
		switch {
		case slices.ContainsFunc(r.UndoNeeds(), func(id string) bool { return queued[id] }):
			onHold[r.Task] = true
		case !l.merging.isParked(r):
			onHold[r.Task] = turnIsTaken
			turnIsTaken = true
		}
	}
	return onHold
}

// recallUnfounded takes out of review the work that was built on a task which base has lost. The queue turns it back.
func (l *loop) recallUnfounded(ctx context.Context, idle []*store.Record) error {
	for _, known := range idle {
		r := *l.records[known.Task]
		if r.State != backlog.StateReview || l.base.Task(r.Task) == nil {
			continue
		}
		err := integrate.CheckFoundation(ctx, l.p, l.base, &r, l.base.Base)
		if _, isUnfounded := errors.AsType[*reaper.Finding](err); isUnfounded {
			r.Set(backlog.StateQueued, store.Complete, "")
			if err := l.p.Append(&r, store.Verdict); err != nil && !errors.Is(err, store.ErrStale) {
				return err
			}
			err = l.refresh(r.Task)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
