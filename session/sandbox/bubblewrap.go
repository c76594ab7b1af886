package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// system is all of the host that is readable without being asked for. It has no /run, /tmp or /var, so no sockets.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys", "/nix/store", "/snap",
}

// systemSecrets are what root, or a fleet's worker, could read there.
var systemSecrets = []string{
	"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private", "/etc/autobuild",
}

// bubblewrap makes the command start under bwrap.
func (c *Command) bubblewrap(state string) error {
	// The shell is there for its exit status of 127, where bwrap would give 1.
	first, err := c.throughDoor("/bin/sh", "-c", `exec "$@"`, "sh")
	if err != nil {
		return err
	}
	argv := []string{
		"bwrap", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-net",
		"--die-with-parent", "--cap-drop", "ALL",
	}
	if !c.Interactive {
		argv = append(argv, "--new-session")
	}
	argv = append(argv, "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp")

	var systemMounts []Mount
	for _, dir := range system {
		if target, err := os.Readlink(dir); err == nil {
			argv = append(argv, "--symlink", target, dir)
		} else if exists(dir) {
			systemMounts = append(systemMounts, Mount{Host: dir, At: dir})
		}
	}
	private := []string{home(), state, "/tmp", "/run", "/var/tmp"}
	if c.box.Root != "" {
		private = append(private, c.box.Root)
	}
	fleet := c.box.Config.Fleet
	hidden := slices.Concat(private, systemSecrets, []string{fleet.TLSKeyFile, fleet.TLSCertFile})
	c.mounts = ordered(slices.Concat(systemMounts, hidingMounts(hidden), c.toolMounts(private), c.mounts))
	for _, m := range c.mounts {
		argv = append(argv, m.bubblewrapArgs()...)
	}
	c.Argv = slices.Concat(argv, []string{"--chdir", c.Dir, "--"}, first, c.Argv)
	c.Env = c.env
	return nil
}

// bubblewrapArgs make the mount. One with no Host is an empty folder.
func (m Mount) bubblewrapArgs() []string {
	switch {
	case m.Host == "":
		return []string{"--tmpfs", m.At}
	case m.Writable:
		return []string{"--bind", m.Host, m.At}
	}
	return []string{"--ro-bind", m.Host, m.At}
}

// hidingMounts put an empty folder or file over each of the paths that the system's folders would show.
func hidingMounts(paths []string) []Mount {
	var mounts []Mount
	for _, path := range paths {
		real, err := filepath.EvalSymlinks(path)
		if err != nil || !withinAny(real, system) {
			continue
		}
		m := Mount{At: real}
		if !isDir(real) {
			m.Host = os.DevNull
		}
		mounts = append(mounts, m)
	}
	return mounts
}

// toolMounts show the host's programs, and the files that those need to fetch packages.
func (c *Command) toolMounts(private []string) []Mount {
	tools := c.toolchain(private)
	for name := range strings.FieldsSeq(certificates) {
		tools.add(os.Getenv(name))
	}
	for name := range strings.FieldsSeq(wheelFolders) {
		for _, place := range listed(os.Getenv(name)) {
			folder := strings.TrimPrefix(place, "file://")
			if !c.spec.Redirect.Covers(folder) {
				tools.add(folder)
			}
		}
	}
	tools.addProgram(c.agentProgram())
	return tools.mounts(c.spec.Writable)
}
