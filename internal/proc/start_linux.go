package proc

import "syscall"

// addLinuxOptions sets what only Linux can do.
func addLinuxOptions(c Cmd, options *syscall.SysProcAttr) {
	if c.DiesWithUs {
		options.Pdeathsig = syscall.SIGKILL
	}
	if c.User == Unmapped {
		options.Cloneflags = syscall.CLONE_NEWUSER
	}
}
