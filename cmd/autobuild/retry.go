package main

import (
	"errors"
	"slices"

	"autobuild/backlog"
	"autobuild/internal/control"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
)

type retryCmd struct {
	IDs    []string `arg:"" optional:"" name:"id" help:"The tasks."`
	Note   string   `placeholder:"TEXT" help:"Tell the next sessions this."`
	Fresh  bool     `help:"Start from the base branch. The earlier work stays in git, and the session is told where."`
	Failed bool     `help:"Also every task that is blocked or timed out."`
}

func (*retryCmd) Help() string {
	return "Examples:\n\n  autobuild retry task-007 --note \"Use the existing HTTP client\"\n  autobuild retry --failed"
}

func (c *retryCmd) Run(a *app) error {
	if len(c.IDs) == 0 && !c.Failed {
		return workspace.Refuse("name the tasks to retry, or pass --failed")
	}
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	overview, err := status.Read(a.ctx, p, false)
	if err != nil {
		return err
	}
	named, err := overview.Snapshot.Find(c.IDs...)
	if err != nil {
		return err
	}
	var retried int
	var errs []error
	for i, row := range overview.Tasks {
		failed := row.State == backlog.StateBlocked || row.State == backlog.StateTimeout
		chosen := slices.Contains(named, i) || c.Failed && failed
		if !chosen {
			continue
		}
		if err := control.Retry(p, row, c.Note, c.Fresh); err != nil {
			errs = append(errs, err)
			continue
		}
		retried++
		a.ui.Say("%s will run again.", row.ID)
	}
	if retried > 0 {
		a.sayNext(p)
	} else if len(errs) == 0 {
		a.ui.Say("No task is blocked or timed out.")
	}
	return errors.Join(errs...)
}
