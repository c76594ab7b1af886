package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// Undone is what came of a task's undo. If it has neither Review nor Failure, the task is reverted on base.
type Undone struct {
	Task    string
	Review  *store.Record // the undo in review that takes it back, which may be another task's
	Failure string        // why it is still done

	rejected  bool // by the gates or the checks, so it is no longer queued
	verdictAt time.Time
}

// undoing is a set of undos on their way through the checks.
type undoing struct {
	p        *workspace.Project
	reap     func() error
	asked    map[string]*store.Record // by task, what it was queued with
	outcomes []Undone                 // newest first
	overview *status.Overview         // from which those were read
	tried    map[string]bool          // see isNew
}

// FinishUndos sees the queued undos of some tasks through, and says what came of each, newest first. Those that fail
// are tried again after the others, and then together. reap works the merge queue, unless a run does.
func FinishUndos(ctx context.Context, p *workspace.Project, tasks []string, reap func() error) ([]Undone, error) {
	u := &undoing{p: p, reap: reap, asked: map[string]*store.Record{}, tried: map[string]bool{}}
	for _, id := range tasks {
		r, err := p.Record(id)
		if err != nil {
			return nil, err
		}
		if r != nil {
			u.asked[id] = r
		}
	}
	for _, r := range slices.SortedFunc(maps.Values(u.asked), store.NewestUndoFirst) {
		u.outcomes = append(u.outcomes, Undone{Task: r.Task})
	}
	if err := u.settle(ctx); err != nil {
		return nil, err
	}
	for _, outcome := range u.outcomes {
		u.isNew([]string{outcome.Task}, u.landedBefore(outcome.verdictAt))
	}
	for group := u.nextGroup(); group != nil; group = u.nextGroup() {
		if err := u.try(ctx, group); err != nil {
			return nil, err
		}
	}
	return u.outcomes, u.noteIncluded()
}

// noteIncluded has a task whose revert is part of another's in review say so, and not that its own has failed.
func (u *undoing) noteIncluded() error {
	for _, outcome := range u.outcomes {
		row, err := u.overview.Row(outcome.Task)
		if err != nil {
			return err
		}
		if outcome.Review == nil || row.Record.State != backlog.StateDone {
			continue
		}
		err = change(u.p, row, func(r *store.Record) error {
			r.Set(backlog.StateDone, "", "its revert went to review with that of "+outcome.Review.Task)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// landedBefore counts the undos that had reached base by some time.
func (u *undoing) landedBefore(t time.Time) (count int) {
	for _, o := range u.outcomes {
		if o.Failure == "" && o.Review == nil && o.verdictAt.Before(t) {
			count++
		}
	}
	return count
}

// nextGroup chooses the rejected undos to try as one commit: each alone, then all, then all but one.
func (u *undoing) nextGroup() []string {
	var rejected []string
	var groups [][]string
	passed := 0
	for _, outcome := range u.outcomes {
		if outcome.Failure == "" {
			passed++
		}
		if outcome.rejected {
			rejected = append(rejected, outcome.Task)
			groups = append(groups, []string{outcome.Task})
		}
	}
	groups = append(groups, rejected)
	for i := range rejected {
		groups = append(groups, slices.Delete(slices.Clone(rejected), i, i+1))
	}
	for _, group := range groups {
		if len(group) > 0 && u.isNew(group, passed) {
			return group
		}
	}
	return nil
}

// isNew reports whether a group has yet to be tried after so many other undos have passed, and notes that it has.
func (u *undoing) isNew(group []string, passed int) bool {
	tasks := slices.Clone(group)
	for _, id := range group {
		tasks = append(tasks, u.asked[id].UndoNeeds()...)
	}
	slices.Sort(tasks)
	key := fmt.Sprint(slices.Compact(tasks), passed)
	wasTried := u.tried[key]
	u.tried[key] = true
	return !wasTried
}

// try queues a group as the undo of its oldest task, on top of the undos that are in review.
func (u *undoing) try(ctx context.Context, group []string) error {
	var reverts []store.Revert
	for _, outcome := range u.outcomes {
		if outcome.Review != nil || slices.Contains(group, outcome.Task) {
			reverts = append(reverts, u.asked[outcome.Task].Reverts...)
		}
	}
	row, err := u.overview.Row(group[len(group)-1])
	if err != nil {
		return err
	}
	if err := queueUndo(ctx, u.p, row, reverts); err != nil {
		return err
	}
	return u.settle(ctx)
}

// settle has the merge queue judge what is queued, and reads the outcomes.
func (u *undoing) settle(ctx context.Context) (err error) {
	if err := u.awaitRun(ctx); err != nil {
		return err
	}
	if err := u.reap(); err != nil {
		return err
	}
	u.overview, err = status.Read(ctx, u.p, false)
	if err != nil {
		return err
	}
	for i, before := range u.outcomes {
		row, err := u.overview.Row(before.Task)
		if err != nil {
			return err
		}
		now := u.outcomeOf(row)
		if !now.rejected || !before.rejected { // its own failure says more than a group's
			u.outcomes[i] = now
		}
	}
	return nil
}

func (u *undoing) outcomeOf(row status.Row) Undone {
	outcome := Undone{Task: row.ID}
	if row.Record == nil {
		outcome.Failure = "its record has been deleted"
		return outcome
	}
	outcome.verdictAt = row.Record.Time
	if row.Task.Status != backlog.Done {
		return outcome
	}
	for _, other := range append([]status.Row{row}, u.overview.Tasks...) {
		if r := other.Record; r.UndoIs(backlog.StateReview) && slices.Contains(r.Undoes(), row.ID) {
			outcome.Review = r
			return outcome
		}
	}
	outcome.Failure = cmp.Or(row.Reason, "its undo was withdrawn")
	switch {
	case !row.Record.UndoIs(backlog.StateQueued):
		outcome.rejected = row.State == backlog.StateDone && len(u.asked[row.ID].Reverts) > 0
	case row.Record.Cause == store.Complete:
		outcome.Failure = "its undo is queued, and waits for its turn; carry on with: " + u.p.CarryOn()
	}
	return outcome
}

// awaitRun waits while a run has any of the undos to judge.
func (u *undoing) awaitRun(ctx context.Context) error {
	for supervisor(u.p).Held() {
		records, err := u.p.Records(ctx, nil)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(u.outcomes, func(o Undone) bool { return isDue(records, o.Task) }) {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}

// isDue reports whether a task's undo is queued, and neither it nor one that it needs is held up.
func isDue(records map[string]*store.Record, task string) bool {
	isHeldUp := func(id string) bool {
		return records[id].UndoIs(backlog.StateQueued) && reaper.PolicyFor(records[id].Cause).HoldsUp
	}
	return records[task].UndoIs(backlog.StateQueued) && !slices.ContainsFunc(records[task].Undoes(), isHeldUp)
}
