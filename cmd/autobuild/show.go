package main

import "autobuild/internal/status"

type showCmd struct {
	ID string `arg:"" help:"The task."`
	jsonFlag
}

func (*showCmd) Help() string { return "Example:\n\n  autobuild show task-007" }

func (c *showCmd) Run(a *app) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	overview, err := status.Read(a.ctx, p, true)
	if err != nil {
		return err
	}
	row, err := overview.Row(c.ID)
	if err != nil {
		return err
	}
	detail, err := status.ReadDetail(a.ctx, p, row)
	if err != nil {
		return err
	} else if c.JSON {
		return a.ui.JSON(detail)
	}
	a.ui.Detail(detail)
	return nil
}
