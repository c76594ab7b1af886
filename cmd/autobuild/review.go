package main

import (
	"autobuild/internal/status"
	"autobuild/internal/status/review"
	"autobuild/internal/ui/live"
	"autobuild/internal/ui/reader"
)

type reviewCmd struct {
	jsonFlag
}

func (*reviewCmd) Help() string { return "Example:\n\n  autobuild review" }

func (c *reviewCmd) Run(a *app) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	overview, err := status.Read(a.ctx, p, false)
	if err != nil {
		return err
	}
	items, err := review.Unread(a.ctx, p, overview)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return a.printJSON(map[string]any{"items": items})
	case live.Possible(a.ui):
		_, err := reader.Walk(a.ctx, a.ui, p, items)
		return err
	}
	a.ui.Review(items)
	return nil
}
