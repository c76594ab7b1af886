package scaffold

import (
	"autobuild/scaffold/detect"
	"autobuild/session/sandbox/services"
)

// Machine is what checks will find with a sandbox setting. A container has its image's programs, which are not known.
func Machine(sandbox string) detect.Machine {
	if sandbox == "podman" || sandbox == "docker" {
		return detect.Machine{Has: func(string) bool { return true }}
	}
	return detect.Machine{Has: detect.OnPath, Serves: services.Installed}
}
