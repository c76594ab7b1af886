package scheduler

import (
	"fmt"
	"math"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/reaper"
)

// redBaseTries is how many tasks may fail to fix a red base before the run halts.
const redBaseTries = 3

// refusedTries is how many tasks' work the remote may refuse, while it takes none, before nothing more starts.
const refusedTries = 3

// board is the facts as the scheduler sees them.
type board struct {
	config  config.Config
	backlog *backlog.Backlog
	records map[string]*store.Record

	ready    []int           // tasks that could start
	busy     []int           // tasks whose work is on its way to base
	finished []*store.Record // work for the queue
	refused  []*store.Record // of those, what the remote has refused on this base

	running     int
	spend       store.Spend
	reservedUSD float64
	red         bool // base fails the checks
	parkedOnRed int
}

// board applies the state function to the facts.
func (l *loop) board() *board {
	b := &board{config: l.p.Config, backlog: l.base.Backlog, records: l.records, running: len(l.flights), red: l.redAt == l.base.Base}
	b.spend = l.run.Spend(l.records)
	for task, f := range l.flights {
		b.reservedUSD += f.capUSD
		if r := l.records[task]; f.ours && (r == nil || r.ID == f.after) {
			b.spend.Sessions++ // its started record has not been read
		}
	}
	for _, q := range l.inquiries {
		b.reservedUSD += q.capUSD
	}
	wanted := l.wanted()
	for i, s := range l.p.Standings(l.base.Backlog, l.records, func(string) bool { return true }) {
		t := l.base.Tasks[i]
		r := l.p.Own(l.records[t.ID])
		finished := s.State == backlog.StateQueued || s.State == backlog.StateDone && r != nil && r.Undo && r.State == backlog.StateQueued
		switch {
		case l.flights[t.ID] != nil || l.inquiries[t.ID] != nil || l.queued[t.ID]:
			b.busy = append(b.busy, i)
		case wanted != nil && !wanted[i] && (!finished || !r.Undo): // `undo` waits for this run
		case finished:
			if b.finished = append(b.finished, r); l.parked[t.ID] != r.ID {
				b.busy = append(b.busy, i)
			} else if r.Cause == store.RedBase && b.red {
				b.parkedOnRed++
			} else if r.Cause == store.Refused && l.refusedAt[t.ID] == l.base.Base {
				b.refused = append(b.refused, r)
			}
		case s.State == backlog.StateTodo && !l.elsewhere(l.records[t.ID]) && !l.remote.withholds(l.records[t.ID]):
			b.ready = append(b.ready, i)
		}
	}
	// Work is queued in the order in which it was finished.
	slices.SortStableFunc(b.finished, func(x, y *store.Record) int { return x.Session.End.Compare(y.Session.End) })
	return b
}

// wanted marks the tasks that were named, and what they need. It is nil if none were.
func (l *loop) wanted() []bool {
	if len(l.Only) == 0 {
		return nil
	}
	wanted := make([]bool, len(l.base.Tasks))
	named, _ := l.base.Find(l.Only...) // one that has been deleted since is not wanted
	for _, i := range l.base.Needs(named...) {
		wanted[i] = true
	}
	return wanted
}

// elsewhere reports whether a run on another base is at work on a task. A task has one session at a time.
func (l *loop) elsewhere(r *store.Record) bool {
	return slices.ContainsFunc(r.All(), func(other *store.Record) bool {
		if l.p.Own(other) != nil || other.State == backlog.StateDone || other.State.Failed() {
			return false
		}
		return l.p.Supervisor(other.Base).Held() || other.Kind == store.Started && l.Sessions.Live(r.Task)
	})
}

// start is a session to start.
type start struct {
	task   int
	capUSD float64
}

// schedule picks the sessions to start now. limit names the run's limit that holds ready tasks back, if one does.
func (b *board) schedule() (starts []start, limit string) {
	c := b.config
	free := c.MaxParallel - b.running
	if b.red { // whatever ran beside the task that fixes it would fail for nothing
		free = 1 - len(b.busy)
	}
	if free <= 0 {
		return nil, ""
	}
	b.backlog.Order(b.ready)
	left := b.left()
	for _, i := range b.ready {
		switch {
		case free == 0:
			return starts, ""
		case c.MaxIterations > 0 && b.spend.Sessions+len(starts) >= c.MaxIterations:
			return starts, fmt.Sprintf("the max_iterations of %d are used up", c.MaxIterations)
		case c.RunBudgetUSD > 0 && left < reaper.Cent/2:
			return starts, b.spent()
		case slices.ContainsFunc(b.busy, func(j int) bool { return b.clash(i, j) }):
			continue
		}
		s := start{i, b.share(left, free, b.used(i))}
		starts, b.busy, left, free = append(starts, s), append(b.busy, i), left-s.capUSD, free-1
	}
	return starts, ""
}

// left is the part of the run's budget that is neither spent nor reserved.
func (b *board) left() float64 { return b.config.RunBudgetUSD - b.spend.CostUSD - b.reservedUSD }

func (b *board) spent() string {
	return fmt.Sprintf("the run_budget_usd of $%.2f is used up", b.config.RunBudgetUSD)
}

// share caps one of several sessions that divide what is left, for a task that has used some of its own budget. Zero is no cap.
func (b *board) share(left float64, among int, used float64) float64 {
	capUSD := math.Inf(1)
	if b.config.RunBudgetUSD > 0 {
		capUSD = min(left, max(left/float64(among), reaper.Cent))
	}
	if b.config.TaskBudgetUSD > 0 {
		capUSD = min(capUSD, max(b.config.TaskBudgetUSD-used, reaper.Cent))
	}
	if math.IsInf(capUSD, 1) {
		return 0
	}
	return capUSD
}

// used is what a ready task has cost since it was last retried.
func (b *board) used(i int) float64 {
	if r := b.records[b.backlog.Tasks[i].ID]; r != nil && r.Base == b.config.BaseBranch && r.State == backlog.StateTodo {
		return r.Used.CostUSD
	}
	return 0
}

// clash reports whether two tasks must not be on their way at once: they touch
// the same things, or both have a conflict to resolve in the same file.
func (b *board) clash(i, j int) bool {
	x, y := b.backlog.Tasks[i], b.backlog.Tasks[j]
	theirs := conflicts(b.records[y.ID])
	return backlog.Overlap(x, y) || slices.ContainsFunc(conflicts(b.records[x.ID]), func(file string) bool { return slices.Contains(theirs, file) })
}

// conflicts lists the files that a task's next or latest session is to resolve.
func conflicts(r *store.Record) []string {
	if r == nil {
		return nil
	}
	brief := r.Session.For
	if r.State == backlog.StateTodo {
		brief = r.Brief()
	}
	if brief.Cause != store.Conflict && brief.Cause != store.Markers {
		return nil
	}
	return brief.Files
}
