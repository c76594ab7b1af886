package proc

import "syscall"

// User is who a command runs as.
type User int

// The users. Root has the other two, for a program that refuses it.
const (
	Ourselves User = iota
	Nobody
	// Unmapped keeps our files, in a user namespace where it has no id and no privileges. Only Linux has that.
	Unmapped
)

// NobodysID is that of the user Nobody, and of its group.
const NobodysID = 65534

func startOptions(c Cmd) *syscall.SysProcAttr {
	options := &syscall.SysProcAttr{Setsid: !c.Interactive}
	if c.User == Nobody {
		options.Credential = &syscall.Credential{Uid: NobodysID, Gid: NobodysID}
	}
	addLinuxOptions(c, options)
	return options
}
