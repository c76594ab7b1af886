package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// system is all of the host that is readable without being asked for. It has no /run, /tmp or /var, so no sockets.
// The last four are those of macOS, which keeps those three in /private, where they are hidden one by one.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys", "/nix/store", "/snap",
	"/System", "/Library", "/Applications", "/private",
}

// temporary are the folders that all programs share.
var temporary = []string{
	"/tmp", "/run", "/var/tmp", "/private/tmp", "/private/var/run", "/private/var/tmp", "/private/var/folders",
}

// systemSecrets are what root, or a fleet's worker, could read there.
var systemSecrets = []string{
	"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private", "/etc/autobuild",
	"/private/var/root",
}

// addHostMounts shows the system and the toolchains, for a sandbox that runs the host's own programs.
func (c *Command) addHostMounts(state string) {
	var systemMounts []Mount
	for _, dir := range system {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			systemMounts = append(systemMounts, Mount{Host: dir, At: dir})
		}
	}
	private := append([]string{home(), state}, temporary...)
	if c.box.Root != "" {
		private = append(private, c.box.Root)
	}
	fleet := c.box.Config.Fleet
	hidden := slices.Concat(private, systemSecrets, []string{fleet.TLSKeyFile, fleet.TLSCertFile})
	c.mounts = ordered(slices.Concat(systemMounts, hidingMounts(hidden), c.toolMounts(private), c.mounts))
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
	tools.addProgram(c.program)
	return tools.mounts(c.spec.Writable)
}
