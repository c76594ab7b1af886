package main

import (
	"errors"

	"autobuild/internal/request"
)

type listCmd struct{ jsonFlag }

func (*listCmd) Help() string { return "Example:\n\n  autobuild list" }

func (c *listCmd) Run(a *app) error {
	p, err := a.openRepo(a.ctx)
	if err != nil {
		return err
	}
	runs, err := request.List(a.ctx, p.Store) // what could be read is listed in spite of an error
	if c.JSON {
		return errors.Join(a.printJSON(map[string]any{"runs": runs}), err)
	}
	a.ui.Requests(runs)
	return err
}
