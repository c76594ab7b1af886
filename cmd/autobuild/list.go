package main

import (
	"errors"

	"autobuild/internal/request"
	"autobuild/internal/workspace"
)

type listCmd struct{ jsonFlag }

func (*listCmd) Help() string { return "Example:\n\n  autobuild list" }

func (c *listCmd) Run(a *app) (err error) {
	if a.opened, err = workspace.OpenRepo(a.ctx, "."); err != nil {
		return err
	}
	runs, err := request.List(a.ctx, a.opened.Store)
	if c.JSON {
		return errors.Join(a.ui.JSON(map[string]any{"version": workspace.JSONVersion, "runs": runs}), err)
	}
	a.ui.Requests(runs)
	return err
}
