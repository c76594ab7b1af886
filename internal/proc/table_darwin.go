package proc

import (
	"context"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A process may end, or belong to another user, while it is asked about. So in this file an error counts as no data.

const zombie = 5

// hidesEnvironments says that the mark of some processes cannot be read: those of the system's own programs.
var hidesEnvironments = true

// now is the time on the clock of Identity.Start.
func now() uint64 { return uint64(time.Now().UnixNano()) }

// The start time is wall-clock time here, so it needs no boot id beside it.
func entryOf(k *unix.KinfoProc) (entry, bool) {
	id := Identity{PID: int(k.Proc.P_pid), Start: uint64(k.Proc.P_starttime.Nano())}
	session, _ := unix.Getsid(id.PID)
	return entry{Identity: id, parent: int(k.Eproc.Ppid), session: session}, k.Proc.P_stat != zombie
}

func lookup(pid int) (entry, bool) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return entry{}, false
	}
	return entryOf(k)
}

func table() []entry {
	list, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var all []entry
	for i := range list {
		if e, ok := entryOf(&list[i]); ok {
			all = append(all, e)
		}
	}
	return all
}

func environ(pid int) []byte {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return data
}

func cpuTime(pid int) time.Duration {
	out, _ := Output(context.Background(), Cmd{Argv: []string{"ps", "-S", "-o", "time=", "-p", strconv.Itoa(pid)}})
	clock := strings.TrimSpace(string(out)) // such as 1:02.50
	used, _ := time.ParseDuration(strings.Replace(clock, ":", "m", 1) + "s")
	return used
}

// WatchOrphans does nothing: macOS has no subreaper, so only its mark or its session finds an orphan.
func WatchOrphans() {}

// MayHaveOrphans is always true here.
func MayHaveOrphans() bool { return true }

func adopted() []int { return nil }
