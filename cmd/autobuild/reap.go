package main

import (
	"autobuild/internal/doctor"
	"autobuild/internal/scheduler"
)

type reapCmd struct{ jsonFlag }

// reapRules let finished work land whatever the state of the checkout or the agent.
var reapRules = doctor.Options{NoSessions: true, AllowDirty: true}

func (*reapCmd) Help() string { return "Example:\n\n  autobuild reap" }

func (c *reapCmd) Run(a *app) error {
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	return a.drain(p, scheduler.Options{ReapOnly: true}, reapRules, c.JSON)
}
