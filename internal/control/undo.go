package control

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
)

// UndoAll queues the reverts of several tasks, and returns the ids of those that it queued. One that is refused
// stops only those among them that it was built on.
func UndoAll(
	ctx context.Context, p *workspace.Project, base workspace.Snapshot, rows []status.Row,
) (queued []string, refusals error) {
	reverts := map[string][]store.Revert{}
	var possible []status.Row
	var refused []string
	for _, row := range rows {
		own, err := revertsOf(ctx, p, base, row)
		if err != nil {
			refused = append(refused, row.ID)
			refusals = errors.Join(refusals, err)
			continue
		}
		reverts[row.ID] = own
		possible = append(possible, row)
	}
	slices.SortStableFunc(possible, func(x, y status.Row) int {
		return newestFirst(reverts[x.ID][0], reverts[y.ID][0])
	})
	for _, row := range possible {
		all := slices.Clone(reverts[row.ID])
		var err error
		for _, id := range LandedOnTop(base, row.ID) {
			all = append(all, reverts[id]...)
			if slices.Contains(refused, id) {
				err = workspace.Refuse("%s is still done, since %s was built on it and stays", row.ID, id)
			}
		}
		if err == nil {
			err = queueUndo(ctx, p, row, all)
		}
		if err != nil {
			refusals = errors.Join(refusals, err)
			continue
		}
		queued = append(queued, row.ID)
	}
	return queued, refusals
}

// LandedOnTop lists the landed tasks that were built on one of base's tasks, directly or not.
func LandedOnTop(base workspace.Snapshot, task string) (ids []string) {
	i, _ := base.Index(task)
	for _, dependent := range base.BuiltOn(i) {
		if t := base.Tasks[dependent]; t.Status == backlog.Done && !t.ClosedByHand() {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

func newestFirst(x, y store.Revert) int { return cmp.Compare(y.Depth, x.Depth) }

// queueUndo makes a task's work the revert of some landings: its own, and those that must go with them.
func queueUndo(ctx context.Context, p *workspace.Project, row status.Row, reverts []store.Revert) error {
	row, err := withoutAmendment(ctx, p, row)
	if err != nil {
		return err
	}
	return change(p, row, func(r *store.Record) (err error) {
		if !r.Undo {
			r.PR = store.PR{Closed: max(r.PR.Closed, r.PR.Number)} // an earlier one may hold the very same revert
		}
		addedTo := r.PR.Theirs != "" // by a person, so the work stays as it is, with all that it takes back
		if addedTo {
			reverts = append(reverts, r.Reverts...)
		}
		r.Reverts = inOrder(reverts)
		newest := r.Reverts[slices.IndexFunc(r.Reverts, func(v store.Revert) bool { return v.Task == row.ID })]
		r.Set(backlog.StateQueued, store.Complete, "its undo is on its way")
		r.Undo = true
		r.Hash = row.Task.Hash
		r.Landed, r.Onto = newest.Landed, newest.Onto
		r.Leftovers = nil
		if addedTo {
			return nil
		}
		r.Fork = r.Landed
		r.Work, err = integrate.Opposite(p.Repo, newest)
		return err
	})
}

// withoutAmendment ends and drops any open amendment of a landed task, and returns its row as it is then.
func withoutAmendment(ctx context.Context, p *workspace.Project, row status.Row) (status.Row, error) {
	row, err := settled(ctx, p, row)
	for err == nil && row.Amending {
		if row.Record.Kind == store.Started {
			err = stopTask(ctx, p, row, "you reverted its task")
		} else {
			err = dropAmendment(ctx, p, row.Record)
		}
		if err == nil || errors.Is(err, store.ErrStale) { // a run wrote a record first
			row, err = readRow(ctx, p, row.ID)
		}
	}
	return row, err
}

func readRow(ctx context.Context, p *workspace.Project, task string) (status.Row, error) {
	overview, err := status.Read(ctx, p, false)
	if err != nil {
		return status.Row{}, err
	}
	return overview.Row(task)
}

// inOrder lists each revert once, newest first.
func inOrder(reverts []store.Revert) (sorted []store.Revert) {
	for _, revert := range slices.Backward(reverts) { // so that a tie puts a task's later landing first
		if !slices.Contains(sorted, revert) {
			sorted = append(sorted, revert)
		}
	}
	slices.SortStableFunc(sorted, newestFirst)
	return sorted
}
