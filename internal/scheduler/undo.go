package scheduler

import (
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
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
