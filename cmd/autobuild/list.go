package main

import (
	"errors"

	"autobuild/internal/do"
	"autobuild/internal/project"
)

type listCmd struct{ jsonFlag }

func (*listCmd) Help() string { return "Example:\n\n  autobuild list" }

func (c *listCmd) Run(a *app) (err error) {
	if a.opened, err = project.OpenRepo(a.ctx, "."); err != nil {
		return err
	}
	runs, err := do.List(a.ctx, a.opened.Store)
	if c.JSON {
		return errors.Join(a.ui.JSON(map[string]any{"version": project.JSONVersion, "runs": runs}), err)
	}
	a.ui.Requests(runs)
	return err
}
