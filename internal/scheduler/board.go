package scheduler

import (
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// board is the facts as scheduling needs them. What is decided from it is in schedule.go.
type board struct {
	config  config.Config
	backlog *backlog.Backlog
	records map[string]*store.Record

	ready    []int           // tasks that could start
	busy     []int           // tasks whose work is on its way to base
	finished []*store.Record // work for the gates and the queue
	refused  []*store.Record // of those, what the remote has refused on this base

	running     int // sessions
	started     int // sessions in this run
	budget      budget.Budget
	red         bool // base fails the checks
	parkedOnRed int
}

// board applies the state function to the facts.
func (l *loop) board() *board {
	spend := l.run.Spend(l.records)
	b := &board{
		config:  l.p.Config,
		backlog: l.base.Backlog,
		records: l.records,
		running: len(l.attempts.running),
		started: spend.Sessions + l.attempts.unrecorded(l.records),
		budget:  reaper.RunBudget(l.p.Config, l.SpentUSD+spend.CostUSD),
		red:     l.redAt == l.base.Base,
	}
	b.budget.Reserved = l.attempts.reservedUSD() + l.gates.reservedUSD()
	wanted := wantedTasks(l.base, l.Only)
	undosOnHold := l.undosOnHold()
	allLive := func(string) bool { return true } // collect has adopted every session
	for i, s := range l.p.Standings(l.base.Backlog, l.records, allLive) {
		id := l.base.Tasks[i].ID
		r := l.p.Own(l.records[id])
		finished := s.State == backlog.StateQueued || s.State == backlog.StateDone && r.UndoIs(backlog.StateQueued)
		isNext := s.State == backlog.StateTodo || s.State == backlog.StateQueued
		switch {
		case l.attempts.has(id), l.gates.has(id), l.merging.queued[id]:
			b.busy = append(b.busy, i)
		case undosOnHold[id]:
		case isNext && wanted.has(i) && status.LacksChecks(l.p, l.base.Tasks[i]):
			l.warnOfNoChecks(id)
		case finished && (wanted.has(i) || r.Undo): // `undo` waits for this run, whatever that was asked for
			l.addFinished(b, i, r)
		case s.State == backlog.StateTodo && wanted.has(i) && l.mayStart(l.records[id]):
			b.ready = append(b.ready, i)
		}
	}
	// Work is queued in the order in which it was finished.
	slices.SortStableFunc(b.finished, func(x, y *store.Record) int { return x.Session.End.Compare(y.Session.End) })
	return b
}

// warnOfNoChecks says once that a task is left alone. The preflight has refused those that were there at the start.
func (l *loop) warnOfNoChecks(task string) {
	if !l.ReapOnly && !l.unchecked[task] {
		l.unchecked[task] = true
		l.Events.Say(event.Warning, task, status.NoChecks+"; list some under checks in its file")
	}
}

func (l *loop) addFinished(b *board, task int, r *store.Record) {
	b.finished = append(b.finished, r)
	switch {
	case !l.merging.isParked(r):
		b.busy = append(b.busy, task)
	case r.Cause == store.RedBase && b.red:
		b.parkedOnRed++
	case r.Cause == store.Refused && l.merging.refusedAt[r.Task] == l.base.Base:
		b.refused = append(b.refused, r)
	}
}

// mayStart reports whether nothing outside this run keeps a task from starting. r is nil if it has no record.
func (l *loop) mayStart(r *store.Record) bool {
	return !l.remote.withholds(r) && !slices.ContainsFunc(r.All(), l.isBusyOnAnotherBase)
}

// isBusyOnAnotherBase reports whether a run on another base is at work on a task. A task has one session at a time.
func (l *loop) isBusyOnAnotherBase(r *store.Record) bool {
	if l.p.Own(r) != nil || r.State == backlog.StateDone || r.State.Failed() {
		return false
	}
	return l.p.Supervisor(r.Base).Held() || r.Kind == store.Started && l.attempts.place.Live(r.Task)
}

// taskSet marks tasks by their position. If it is nil it has them all.
type taskSet []bool

func (s taskSet) has(task int) bool { return s == nil || s[task] }

// wantedTasks are the tasks that were named and what they need, or all if none were.
func wantedTasks(base workspace.Snapshot, only []string) taskSet {
	if len(only) == 0 {
		return nil
	}
	wanted := make(taskSet, len(base.Tasks))
	named, _ := base.Find(only...) // one that has been deleted since is not wanted
	for _, i := range base.Needs(named...) {
		wanted[i] = true
	}
	return wanted
}
