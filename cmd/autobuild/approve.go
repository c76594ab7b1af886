package main

import (
	"autobuild/internal/control"
	"autobuild/internal/text"
)

type approveCmd struct {
	ID string `arg:"" help:"The task."`
}

func (*approveCmd) Help() string { return "Example:\n\n  autobuild approve task-007" }

func (c *approveCmd) Run(a *app) error {
	p, _, row, err := a.task(c.ID)
	if err != nil {
		return err
	}
	paths, err := control.Approve(a.ctx, p, row)
	if err != nil {
		return err
	}
	if len(paths) > 0 {
		a.ui.Say("Approved its change to %s.", text.List(paths))
	}
	a.ui.Say("%s is queued, and lands if it passes the checks.", row.ID)
	a.sayNext(p)
	return nil
}
