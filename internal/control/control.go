// Package control is what a person can do to a backlog's tasks, during a run or
// between two. Each action writes a record and wakes the supervisor, if there is one.
package control

import (
	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// change appends a record for a task, unless a run has written one since row was read.
func change(p *workspace.Project, row status.Row, apply func(*store.Record) error) error {
	if row.Record != nil && row.Record.Kind == store.Started {
		return refuseSession(row)
	}
	err := steer(p, row, func(r *store.Record) error {
		unrelated := p.Own(r) == nil || !r.Of(row.Task) // of another base, or of an earlier task with this id
		switch {
		case unrelated && r.Kind != store.Started:
			r.Bind(row.Task)
			r.Rebase(p.Config.BaseBranch)
		case row.Record == nil || r.ID != row.Record.ID:
			return movedOn(row)
		}
		r.Bind(row.Task)
		return apply(r)
	})
	if err != nil {
		return err
	}
	supervisor(p).Signal(scheduler.Wake)
	return nil
}

func refuseSession(row status.Row) error {
	return workspace.Refuse("%s has a session; end it first with: autobuild stop %s", row.ID, text.Quote(row.ID))
}

func movedOn(row status.Row) error {
	return workspace.Refuse("%s has just moved on; look again with: autobuild show %s", row.ID, text.Quote(row.ID))
}

// supervisor is the lock that a run on the project's base branch holds.
func supervisor(p *workspace.Project) store.Lock { return p.Supervisor(p.Config.BaseBranch) }

// wrongState refuses an action that the task's state does not allow.
func wrongState(row status.Row, action string) error {
	if row.Task.Status.Held() {
		return workspace.Refuse("%s is held by its file; set status: todo in %s and commit it", row.ID, row.Task.Path)
	}
	if row.Amending && row.Task.Status == backlog.Done && action == "drop" {
		return workspace.Refuse("%s has an open amendment; give that up first with: autobuild amend %s --drop",
			row.ID, text.Quote(row.ID))
	}
	return workspace.Refuse("%s is %s, so there is nothing to %s; see: autobuild show %s",
		row.ID, row.State, action, text.Quote(row.ID))
}
