package main

import (
	"path/filepath"

	"autobuild/internal/doctor"
	"autobuild/internal/workspace"
)

type agentsCmd struct{ jsonFlag }

func (*agentsCmd) Help() string { return "It spends no tokens.\n\nExample:\n\n  autobuild agents" }

func (c *agentsCmd) Run(a *app) error {
	dir, err := filepath.Abs(".")
	if err != nil {
		return err
	}
	root, settings, err := workspace.SettingsFor(a.ctx, dir, a.Set)
	if err != nil {
		return err
	}
	for _, warning := range settings.Warnings {
		a.ui.Warn(warning)
	}
	agents := doctor.Agents(a.ctx, root, settings.Config)
	if c.JSON {
		return a.ui.JSON(map[string]any{"version": workspace.JSONVersion, "agents": agents})
	}
	a.ui.Agents(agents)
	return nil
}
