package main

import (
	"syscall"

	"autobuild/internal/control"
	"autobuild/internal/request"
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
	p, row, err := a.task(c.ID)
	if err != nil {
		return err
	}
	if err := control.StopTask(a.ctx, p, row); err != nil {
		return err
	}
	a.ui.Say("%s is stopped, and its work is kept. Carry on with: autobuild retry %s", row.ID, text.Quote(row.ID))
	return nil
}

// stopUnrecorded stops a `do` that still rehearses, and so has no record yet. It reports whether there was one.
func stopUnrecorded(a *app) bool {
	if a.opened == nil || !request.ValidID(a.RunID) {
		return false
	}
	working := a.opened.Working(a.RunID)
	if !working.Signal(syscall.SIGTERM) {
		return false
	}
	working.Await()
	return true
}

func stopRun(a *app) error {
	p, err := a.projectToChange()
	if isRefusal(err) && stopUnrecorded(a) {
		a.ui.Say("The run is stopped.")
		return nil
	}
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
