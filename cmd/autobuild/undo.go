package main

import (
	"errors"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/control"
	"autobuild/internal/scheduler"
	"autobuild/internal/text"
)

type undoCmd struct {
	ID string `arg:"" help:"The task."`
}

func (*undoCmd) Help() string { return "Example:\n\n  autobuild undo task-007" }

func (c *undoCmd) Run(a *app) error {
	p, overview, row, err := a.task(c.ID)
	if err != nil {
		return err
	}
	builtOn, err := control.Undo(a.ctx, p, overview.Snapshot, row)
	if err != nil {
		return err
	}
	if len(builtOn) > 0 {
		a.ui.Say("These landed tasks were built on %s, and stay as they are: %s", row.ID, strings.Join(builtOn, ", "))
	}
	if err := control.AwaitUndo(a.ctx, p, row.ID); err != nil {
		return err
	}
	// If no run has taken the revert through the checks, do it here.
	reap := scheduler.Options{ReapOnly: true, Only: []string{row.ID}}
	_, err = a.supervise(p, reap, reapPreflight, false)
	if err != nil && !errors.Is(err, scheduler.ErrBusy) {
		return err
	}
	r, err := p.Record(row.ID)
	switch {
	case err != nil:
		return err
	case r.State == backlog.StateReview:
		a.ui.Say("The revert of %s waits for review on %s %s", row.ID, r.Branch(), r.PR.URL)
	case r.Reason != "":
		return errors.New(row.ID + " is still done: " + r.Reason)
	default:
		a.ui.Say("%s is reverted, and held. To run it again: autobuild retry %s", row.ID, text.Quote(row.ID))
	}
	return nil
}
