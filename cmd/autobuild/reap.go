package main

import (
	"autobuild/internal/doctor"
	"autobuild/internal/scheduler"
)

type reapCmd struct{ jsonFlag }

// reapPreflight lets finished work land whatever the state of the checkout or the agent.
var reapPreflight = doctor.Options{NoSessions: true, StartsNothing: true, AllowDirty: true}

func (*reapCmd) Help() string { return "Example:\n\n  autobuild reap" }

func (c *reapCmd) Run(a *app) error {
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	return a.runBacklog(p, scheduler.Options{ReapOnly: true}, reapPreflight, c.JSON)
}
