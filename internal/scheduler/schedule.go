package scheduler

import (
	"fmt"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/reaper"
)

// redBaseTries is how many tasks may fail to fix a red base before the run halts.
const redBaseTries = 3

// refusedTries is how many tasks' work the remote may refuse, while it takes none, before nothing more starts.
const refusedTries = 3

// start is a session to start.
type start struct {
	task  int
	limit budget.Cap
}

// schedule picks the sessions to start now. held is the run's limit that keeps ready tasks back, if one does.
func (b *board) schedule() (starts []start, held error) {
	c := b.config
	free := c.MaxParallel - b.running
	if b.red { // whatever ran beside the task that fixes it would fail for nothing
		free = 1 - len(b.busy)
	}
	if free <= 0 {
		return nil, nil
	}
	b.backlog.Order(b.ready)
	for _, i := range b.ready {
		if free == 0 {
			break
		}
		if c.MaxIterations > 0 && b.started >= c.MaxIterations {
			return starts, fmt.Errorf("the max_iterations of %d are used up", c.MaxIterations)
		}
		if _, err := b.budget.Share(1); err != nil { // even a task that must wait anyway is held back by this
			return starts, err
		}
		if slices.ContainsFunc(b.busy, func(j int) bool { return b.clash(i, j) }) {
			continue
		}
		limit, err := b.reserve(free, b.spentOn(i))
		if err != nil {
			return starts, err
		}
		starts = append(starts, start{i, limit})
		b.busy = append(b.busy, i)
		b.started++
		free--
	}
	return starts, nil
}

// startable is how many ready tasks have a free slot.
func (b *board) startable() int { return max(0, min(len(b.ready), b.config.MaxParallel-b.running)) }

// reserve caps the next of several sessions that divide the run's budget, for a task that has spent so much of its own.
func (b *board) reserve(among int, taskSpentUSD float64) (budget.Cap, error) {
	share, err := b.budget.ShareInTurn(among)
	if err != nil {
		return share, err
	}
	limit := share.Min(reaper.TaskBudget(b.config, taskSpentUSD).Rest())
	b.budget.Reserved += limit.USD()
	return limit, nil
}

// spentOn is what a ready task has cost since a person last retried it.
func (b *board) spentOn(task int) float64 {
	r := b.records[b.backlog.Tasks[task].ID]
	if r != nil && r.Base == b.config.BaseBranch && r.State == backlog.StateTodo {
		return r.Used.CostUSD
	}
	return 0
}

// clash reports whether two tasks must not be on their way at once: they touch
// the same things, or both have a conflict to resolve in the same file.
func (b *board) clash(i, j int) bool {
	x, y := b.backlog.Tasks[i], b.backlog.Tasks[j]
	if backlog.Overlap(x, y) {
		return true
	}
	ours, theirs := conflicts(b.records[x.ID]), conflicts(b.records[y.ID])
	return slices.ContainsFunc(ours, func(file string) bool { return slices.Contains(theirs, file) })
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
