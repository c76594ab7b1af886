package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
)

// Undo queues the revert of a landed task, which goes through the checks like
// any other work. It returns the ids of the landed tasks that were built on it.
func Undo(ctx context.Context, p *workspace.Project, base workspace.Snapshot, row status.Row) ([]string, error) {
	reverts, err := revertsOf(ctx, p, base, row)
	if err == nil {
		err = queueUndo(ctx, p, row, reverts)
	}
	if err != nil {
		return nil, err
	}
	return LandedOnTop(base, row.ID), nil
}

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

// revertsOf lists what an undo must take back of a task, oldest first. There is at least one, or an error.
func revertsOf(
	ctx context.Context, p *workspace.Project, base workspace.Snapshot, row status.Row,
) (reverts []store.Revert, err error) {
	if err := checkUndoable(p, row); err != nil {
		return nil, err
	}
	row, err = settled(ctx, p, row)
	if err != nil {
		return nil, err
	}
	landings, err := status.LandingsInHistory(ctx, p, base.Base, row.Task)
	if err != nil {
		return nil, err
	}
	// The record knows them after a rebase. The history also has those that were made in another clone.
	if recorded := recordedLandings(row); len(recorded) >= len(landings) {
		landings = recorded
	}
	known, err := status.AllTraced(p, landings)
	if err != nil {
		return nil, err
	}
	if len(landings) == 0 || !known {
		return nil, workspace.Refuse("autobuild did not land %s on %s, or this clone cannot tell with which commits, "+
			"so revert them yourself", row.ID, p.Config.BaseBranch)
	}
	for _, l := range landings {
		count, err := p.Repo.Run(ctx, "rev-list", "--count", l.Onto, "--")
		if err != nil {
			return nil, err
		}
		depth, _ := strconv.Atoi(strings.TrimSpace(count)) // git writes a number
		reverts = append(reverts, store.Revert{Task: row.ID, Onto: l.Onto, Landed: l.Landed, Depth: depth})
	}
	return reverts, nil
}

func checkUndoable(p *workspace.Project, row status.Row) error {
	switch {
	case row.Task.Status != backlog.Done:
		return wrongState(row, "undo")
	case row.Task.ClosedByHand():
		return workspace.Refuse("%s was closed by hand, so nothing landed; "+
			"to open it again, set status: todo in %s and commit it", row.ID, row.Task.Path)
	case p.Tasks.Tool.Finished(row.Task.Path):
		return workspace.Refuse("%s is filed as completed; move it back to %s and commit that first",
			row.Task.Path, p.Config.TasksDir)
	}
	return nil
}

// recordedLandings are those that a done task's record tells of, oldest first.
func recordedLandings(row status.Row) []store.Landing {
	r := row.Record
	if r == nil {
		return nil
	}
	if r.Landed == "" || row.Task.Awaits(r.Reopened) {
		return r.Earlier
	}
	return append(slices.Clone(r.Earlier), store.Landing{Onto: r.Onto, Landed: r.Landed, Receipt: r.Receipt})
}

// queueUndo makes a task's work the revert of some landings: its own, and those that must go with them.
func queueUndo(ctx context.Context, p *workspace.Project, row status.Row, reverts []store.Revert) error {
	row, err := withoutAmendment(ctx, p, row)
	if err != nil {
		return err
	}
	return change(p, row, func(r *store.Record) (err error) {
		if r.Undo { // it is asked for again, and still needs what it needed
			reverts = append(reverts, r.Reverts...)
		} else {
			r.PR = store.PR{}
		}
		r.Reverts = inOrder(reverts)
		newest := r.Reverts[slices.IndexFunc(r.Reverts, func(v store.Revert) bool { return v.Task == row.ID })]
		r.Set(backlog.StateQueued, store.Complete, "its undo is on its way")
		r.Undo = true
		r.Hash = row.Task.Hash
		r.Landed, r.Onto = newest.Landed, newest.Onto
		r.Leftovers = nil
		if r.PR.Theirs != "" { // a person has added to the revert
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
