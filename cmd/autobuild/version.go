package main

import (
	"runtime/debug"
)

// release is set by the linker in a release build.
var release string

func version() string {
	if release != "" {
		return release
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" || info.Main.Version == "(devel)" {
		return "development"
	}
	return info.Main.Version
}

type versionCmd struct{ jsonFlag }

func (*versionCmd) Help() string { return "Example:\n\n  autobuild version" }

func (c *versionCmd) Run(a *app) error {
	if c.JSON {
		return a.printJSON(map[string]any{"autobuild": version()})
	}
	a.ui.Say("autobuild %s", version())
	return nil
}
