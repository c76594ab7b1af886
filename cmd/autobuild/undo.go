package main

import (
	"errors"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/control"
	"autobuild/internal/scheduler"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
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
	return a.finishUndos(p, []string{row.ID})
}

// finishUndos takes the queued reverts of some tasks through the checks, and prints what came of each.
func (a *app) finishUndos(p *workspace.Project, ids []string) error {
	var errs []error
	for _, id := range ids {
		errs = append(errs, a.finishUndo(p, id))
	}
	return errors.Join(errs...)
}

func (a *app) finishUndo(p *workspace.Project, id string) error {
	if err := control.AwaitUndo(a.ctx, p, id); err != nil {
		return err
	}
	// If no run has taken the revert through the checks, do it here.
	reap := scheduler.Options{ReapOnly: true, Only: []string{id}}
	_, err := a.supervise(p, reap, reapPreflight, false)
	if err != nil && !errors.Is(err, scheduler.ErrBusy) {
		return err
	}
	r, err := p.Record(id)
	switch {
	case err != nil:
		return err
	case r.State == backlog.StateReview:
		a.ui.Say("The revert of %s waits for review on %s %s", id, r.Branch(), r.PR.URL)
	case r.Reason != "":
		return errors.New(id + " is still done: " + r.Reason)
	default:
		a.ui.Say("%s is reverted, and held. To run it again: autobuild retry %s", id, text.Quote(id))
	}
	return nil
}
