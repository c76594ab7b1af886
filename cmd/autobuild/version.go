package main

import (
	"runtime/debug"

	"autobuild/internal/workspace"
)

// release is set by the linker in a release build.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "development"
}

type versionCmd struct{ jsonFlag }

func (*versionCmd) Help() string { return "Example:\n\n  autobuild version" }

func (c *versionCmd) Run(a *app) error {
	if c.JSON {
		return a.ui.JSON(map[string]any{"version": workspace.JSONVersion, "autobuild": version()})
	}
	a.ui.Say("autobuild %s", version())
	return nil
}
