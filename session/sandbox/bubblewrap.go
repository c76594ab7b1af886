package sandbox

import (
	"os"
	"slices"
)

// isolation is what bwrap must be able to do for any command.
var isolation = []string{
	"--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-net", "--die-with-parent", "--cap-drop", "ALL",
}

// bubblewrap makes the command start under bwrap.
func (c *Command) bubblewrap(state string) error {
	// The shell is there for its exit status of 127, where bwrap would give 1.
	first, err := c.throughDoor("/bin/sh", "-c", `exec "$@"`, "sh")
	if err != nil {
		return err
	}
	argv := append([]string{c.box.ownProgram()}, isolation...)
	if !c.Interactive {
		argv = append(argv, "--new-session")
	}
	argv = append(argv, "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp")

	for _, dir := range system {
		if target, err := os.Readlink(dir); err == nil {
			argv = append(argv, "--symlink", target, dir)
		}
	}
	c.addHostMounts(state)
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
