package control

import (
	"context"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
)

// Undo queues the revert of a landed task, which goes through the checks like
// any other work. It returns the ids of the landed tasks that were built on it.
func Undo(ctx context.Context, p *workspace.Project, base workspace.Snapshot, row status.Row) ([]string, error) {
	if row.State != backlog.StateDone {
		return nil, wrongState(row, "undo")
	}
	if row.Task.ClosedByHand() {
		return nil, workspace.Refuse("%s was closed by hand, so nothing landed; "+
			"to open it again, set status: todo in %s and commit it", row.ID, row.Task.Path)
	}
	if p.Tasks.Tool.Finished(row.Task.Path) {
		return nil, workspace.Refuse("%s is filed as completed; move it back to %s and commit that first",
			row.Task.Path, p.Config.TasksDir)
	}
	err := change(p, row, func(r *store.Record) error {
		if err := findLanding(ctx, p, base, r); err != nil {
			return err
		}
		return queueRevert(p, row.Task, r)
	})
	if err != nil {
		return nil, err
	}
	return landedOnTop(base, row.ID), nil
}

// findLanding looks in the history for a landing that the record does not tell of, as in a fresh clone.
func findLanding(ctx context.Context, p *workspace.Project, base workspace.Snapshot, r *store.Record) (err error) {
	if r.Landed != "" {
		return nil
	}
	r.Landed, r.Onto, err = integrate.FindLanding(ctx, p, base.Base, r.Task)
	if err != nil {
		return err
	}
	if r.Landed == "" {
		return workspace.Refuse("autobuild did not land %s on %s, so revert its commits yourself",
			r.Task, p.Config.BaseBranch)
	}
	return nil
}

// queueRevert makes the task's work a commit on top of its landing that restores the tree from before.
func queueRevert(p *workspace.Project, t *backlog.Task, r *store.Record) error {
	before, err := p.Repo.ReadCommit(r.Onto)
	if err != nil {
		return err
	}
	r.Set(backlog.StateQueued, store.Complete, "its undo is on its way")
	r.Undo = true
	r.Hash = t.Hash
	r.Fork = r.Landed
	r.Leftovers = nil
	r.PR = store.PR{}
	revert := git.Commit{Tree: before.Tree, Parents: []string{r.Landed}, Message: "Undo " + t.ID + "\n"}
	r.Work, err = p.Repo.WriteCommit(revert)
	return err
}

// landedOnTop lists the landed tasks that were built on one of base's tasks.
func landedOnTop(base workspace.Snapshot, task string) (ids []string) {
	i, _ := base.Index(task)
	for _, dependent := range base.BuiltOn(i) {
		if t := base.Tasks[dependent]; t.Status == backlog.Done {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// AwaitUndo waits while a running supervisor has a task's undo in its queue.
func AwaitUndo(ctx context.Context, p *workspace.Project, task string) error {
	for supervisor(p).Held() {
		r, err := p.Record(task)
		if err != nil || r == nil {
			return err
		}
		if r.State != backlog.StateQueued || r.Kind == store.Verdict {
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
