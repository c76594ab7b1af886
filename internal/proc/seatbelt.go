package proc

import (
	"errors"
	"os"
	"runtime"
	"syscall"
)

// Seatbelt is a sandbox of macOS's, in which the kernel lets a process signal only those in the same one.
// That proves which are ours, whatever their environment and session. The zero value is no sandbox.
type Seatbelt struct{ first Identity }

// InOwnSeatbelt is the sandbox in which this is the first process, if it is.
func InOwnSeatbelt() Seatbelt {
	parent := os.Getppid()
	if runtime.GOOS != "darwin" || parent == 1 {
		return Seatbelt{}
	}
	// The parent is our own user's, so only a sandbox keeps us from it.
	if !errors.Is(syscall.Kill(parent, 0), syscall.EPERM) {
		return Seatbelt{}
	}
	return Seatbelt{first: Self()}
}

// EndOthers kills all in the sandbox but this process.
func (s Seatbelt) EndOthers() {
	const rounds = 5 // a process may start another as it ends
	for range rounds {
		killed := false
		for _, e := range s.mayHold(table) {
			killed = e.Signal(syscall.SIGKILL) || killed
		}
		if !killed {
			return
		}
	}
}

// mayHold lists the processes that are younger than the first.
func (s Seatbelt) mayHold(all func() []entry) (younger []entry) {
	if s.first.PID == 0 {
		return nil
	}
	for _, e := range all() {
		if e.Start > s.first.Start {
			younger = append(younger, e)
		}
	}
	return younger
}
