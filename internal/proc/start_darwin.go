package proc

import "syscall"

func addLinuxOptions(Cmd, *syscall.SysProcAttr) {}
