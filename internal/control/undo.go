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
func Undo(ctx context.Context, p *workspace.Project, base workspace.Snapshot, row status.Row) (builtOn []string, err error) {
	if row.State != backlog.StateDone {
		return nil, wrongState(row, "undo")
	} else if p.Tasks.Tool.Finished(row.Task.Path) {
		return nil, workspace.Refuse("%s is filed as completed; move it back to %s and commit that first", row.Task.Path, p.Config.TasksDir)
	}
	err = change(p, row, func(r *store.Record) (err error) {
		if r.Landed == "" {
			if r.Landed, r.Onto, err = integrate.FindLanding(ctx, p, base.Base, row.ID); err != nil {
				return err
			} else if r.Landed == "" {
				return workspace.Refuse("autobuild did not land %s on %s, so revert its commits yourself", row.ID, p.Config.BaseBranch)
			}
		}
		before, err := p.Repo.ReadCommit(r.Onto)
		if err != nil {
			return err
		}
		r.Set(backlog.StateQueued, store.Complete, "its undo is on its way")
		r.Undo, r.Hash, r.Fork, r.Leftovers, r.PR = true, row.Task.Hash, r.Landed, nil, store.PR{}
		r.Work, err = p.Repo.WriteCommit(git.Commit{Tree: before.Tree, Parents: []string{r.Landed}, Message: "Undo " + row.ID + "\n"})
		return err
	})
	i, _ := base.Index(row.ID)
	for _, d := range base.BuiltOn(i) {
		if base.Tasks[d].Status == backlog.Done {
			builtOn = append(builtOn, base.Tasks[d].ID)
		}
	}
	return builtOn, err
}

// AwaitUndo waits while a running supervisor has a task's undo in its queue.
func AwaitUndo(ctx context.Context, p *workspace.Project, task string) error {
	for p.Supervisor(p.Config.BaseBranch).Held() {
		if r, err := p.Record(task); err != nil || r == nil || r.State != backlog.StateQueued || r.Kind == store.Verdict {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}
