package main

import (
	"errors"

	"autobuild/backlog"
	"autobuild/internal/control"
	"autobuild/internal/text"
)

type approveCmd struct {
	IDs []string `arg:"" name:"id" help:"The tasks."`
}

func (*approveCmd) Help() string { return "Example:\n\n  autobuild approve task-007 task-009" }

func (c *approveCmd) Run(a *app) error {
	p, _, rows, err := a.tasks(c.IDs)
	if err != nil {
		return err
	}
	var errs []error
	for _, row := range rows {
		paths, err := control.Approve(a.ctx, p, row)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		if row.State == backlog.StateReview {
			a.ui.Say("%s is no longer held, so pr_auto_merge may merge it.", row.ID)
			continue
		}
		a.ui.Say("%s is queued, and lands if it passes the checks.", row.ID)
		if len(paths) > 0 {
			a.ui.Say("Approved its change to %s.", text.List(paths))
		}
	}
	if len(errs) < len(rows) {
		a.sayNext(p)
	}
	return errors.Join(errs...)
}
