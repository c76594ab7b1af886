package control

import (
	"context"
	"errors"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
)

// WithDependents adds to some tasks the landed ones that were built on them. It leaves out a task that is reverted
// already, so that an undo can be completed later.
func WithDependents(s *status.Overview, named []status.Row) (rows []status.Row) {
	var ids []string
	for _, row := range named {
		ids = append(ids, LandedOnTop(s.Snapshot, row.ID)...)
		if !wasReverted(s, row.ID) {
			ids = append(ids, row.ID)
		}
	}
	for _, row := range s.Tasks {
		if slices.Contains(ids, row.ID) {
			rows = append(rows, row)
		}
	}
	return rows
}

// wasReverted reports whether a task is open again. Where it has no record, landed dependents show that it was done.
func wasReverted(s *status.Overview, task string) bool {
	i, _ := s.Snapshot.Index(task)
	row := s.Tasks[i]
	hadLanded := row.Record != nil && (row.Record.State == backlog.StateDone || row.Record.Undo)
	return row.Task.Status != backlog.Done && (hadLanded || len(LandedOnTop(s.Snapshot, task)) > 0)
}

// Stopped is a task with unlanded work, which was stopped since it was built on one that is being reverted.
type Stopped struct {
	status.Row        // as it was before
	BuiltOn    string // the task that is being reverted
}

// StopDependents holds the tasks that were built on any of some others, and whose work is on its way to base.
func StopDependents(
	ctx context.Context, p *workspace.Project, s *status.Overview, named []status.Row,
) (stopped []Stopped, err error) {
	underway := []backlog.State{backlog.StateInProgress, backlog.StateQueued, backlog.StateReview}
	for _, root := range named {
		id := root.ID
		if checkUndoable(p, root) != nil && !wasReverted(s, id) {
			continue
		}
		i, _ := s.Snapshot.Index(id)
		for _, dependent := range s.Snapshot.BuiltOn(i) {
			row := s.Tasks[dependent]
			isStopped := slices.ContainsFunc(stopped, func(other Stopped) bool { return other.ID == row.ID })
			if isStopped || row.Task.Status == backlog.Done || !slices.Contains(underway, row.State) {
				continue
			}
			err := stopTask(ctx, p, row, "it was built on "+id+", which you reverted")
			if _, hasLanded := errors.AsType[workspace.Refusal](err); hasLanded {
				continue
			}
			if err != nil {
				return stopped, err
			}
			stopped = append(stopped, Stopped{row, id})
		}
	}
	return stopped, nil
}

// Release puts a stopped task back as it was, if all that it was built on is still there to stay.
func (t Stopped) Release(ctx context.Context, p *workspace.Project, outcomes []Undone) (released bool, err error) {
	s, err := status.Read(ctx, p, false)
	if err != nil {
		return false, err
	}
	row, err := s.Row(t.ID)
	if err != nil {
		return false, err
	}
	i, _ := s.Snapshot.Index(t.ID)
	for _, needed := range s.Snapshot.Needs(i) {
		id := s.Tasks[needed].ID
		isLeaving := slices.ContainsFunc(outcomes, func(o Undone) bool { return o.Task == id && !o.rejected })
		if isLeaving || id == t.BuiltOn && s.Tasks[needed].Task.Status != backlog.Done {
			return false, nil
		}
	}
	return true, change(p, row, func(r *store.Record) error {
		r.Hold = false
		r.Standing = t.Record.Standing
		if t.State == backlog.StateInProgress {
			r.Set(backlog.StateTodo, store.Stopped, "")
		}
		return nil
	})
}
