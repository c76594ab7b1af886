package main

import (
	"syscall"

	"autobuild/internal/control"
	"autobuild/internal/text"
)

type stopCmd struct {
	ID string `arg:"" optional:"" help:"The task to stop until you retry it. Without one, the whole run stops."`
}

func (*stopCmd) Help() string { return "Example:\n\n  autobuild stop task-007" }

func (c *stopCmd) Run(a *app) error {
	if c.ID == "" {
		return stopRun(a)
	}
	p, _, row, err := a.task(c.ID)
	if err != nil {
		return err
	}
	if err := control.StopTask(a.ctx, p, row); err != nil {
		return err
	}
	a.ui.Say("%s is stopped, and its work is kept. Carry on with: autobuild retry %s", row.ID, text.Quote(row.ID))
	return nil
}

func stopRun(a *app) error {
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	working := a.RunID != "" && p.Working(a.RunID).Signal(syscall.SIGTERM) // it may be planning, with no loop
	if working {
		p.Working(a.RunID).Await()
	}
	stopped, err := control.StopRun(a.ctx, p)
	if stopped || working {
		a.ui.Say("The run is stopped, and its work is kept. Carry on with: %s", p.CarryOn())
	} else if err == nil {
		a.ui.Say("Nothing is running on %s.", p.Config.BaseBranch)
	}
	a.mentionRequests(p, "stop")
	return err
}
