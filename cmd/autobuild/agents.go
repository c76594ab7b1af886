package main

import (
	"autobuild/internal/doctor"
)

type agentsCmd struct{ jsonFlag }

func (*agentsCmd) Help() string { return "It spends no tokens.\n\nExample:\n\n  autobuild agents" }

func (c *agentsCmd) Run(a *app) error {
	root, settings, err := a.settings()
	if err != nil {
		return err
	}
	for _, warning := range settings.Warnings {
		a.ui.Warn(warning)
	}
	agents := doctor.Agents(a.ctx, root, settings.Config)
	if c.JSON {
		return a.printJSON(map[string]any{"agents": agents})
	}
	a.ui.Agents(agents)
	return nil
}
