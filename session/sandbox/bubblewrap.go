package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// system is all of the host that is readable without being asked for. It has no /run, /tmp or /var, so no sockets.
var system = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys", "/nix/store", "/snap"}

// systemSecrets are what root, or a fleet's worker, could read there.
var systemSecrets = []string{"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private", "/etc/autobuild"}

func (c *Command) bubblewrap(state string) {
	argv := []string{"bwrap", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--die-with-parent", "--cap-drop", "ALL"}
	if !c.Interactive {
		argv = append(argv, "--new-session")
	}
	argv = append(argv, c.spec.Network.bubblewrapArgs()...)
	argv = append(argv, "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp")
	var mounts []Mount
	for _, dir := range system {
		if target, err := os.Readlink(dir); err == nil {
			argv = append(argv, "--symlink", target, dir)
		} else if exists(dir) {
			mounts = append(mounts, Mount{Host: dir, At: dir})
		}
	}
	private := []string{home(), state, "/tmp", "/run", "/var/tmp"}
	if c.box.Root != "" {
		private = append(private, c.box.Root)
	}
	for _, path := range slices.Concat(private, systemSecrets, []string{c.box.Config.Fleet.TLSKeyFile, c.box.Config.Fleet.TLSCertFile}) {
		if real, err := filepath.EvalSymlinks(path); err == nil && withinAny(real, system) {
			if mounts = append(mounts, Mount{At: real}); !isDir(real) {
				mounts[len(mounts)-1].Host = os.DevNull
			}
		}
	}
	tools := c.toolchain(private)
	for _, name := range strings.Fields(certificates) {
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
	if resolver, err := filepath.EvalSymlinks("/etc/resolv.conf"); err == nil {
		tools.add(resolver)
	}
	tools.addProgram(c.agentProgram())
	c.mounts = ordered(slices.Concat(mounts, tools.mounts(c.spec.Writable), c.mounts))
	for _, m := range c.mounts {
		switch {
		case m.Host == "":
			argv = append(argv, "--tmpfs", m.At)
		case m.Writable:
			argv = append(argv, "--bind", m.Host, m.At)
		default:
			argv = append(argv, "--ro-bind", m.Host, m.At)
		}
	}
	// The shell is there for its exit status of 127, where bwrap would give 1.
	c.Argv = slices.Concat(argv, []string{"--chdir", c.Dir, "--", "/bin/sh", "-c", `exec "$@"`, "sh"}, c.Argv)
	c.Env = c.env
}
