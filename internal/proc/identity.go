package proc

import (
	"os"
	"syscall"
)

// Identity names one process for good: a process id alone is used again.
type Identity struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"`
	Boot  string `json:"boot,omitempty"`
}

// Self is this process's identity.
func Self() Identity {
	e, _ := lookup(os.Getpid())
	return e.Identity
}

// Alive reports whether that very process still runs.
func (id Identity) Alive() bool {
	e, ok := lookup(id.PID)
	return ok && e.Identity == id
}

// Signal signals that very process, and reports whether it was there.
func (id Identity) Signal(sig syscall.Signal) bool {
	if id.PID <= 0 {
		return false
	}
	// On Linux the handle is a pidfd, so the id cannot change hands between the look and the signal.
	handle, err := os.FindProcess(id.PID)
	if err != nil {
		return false
	}
	defer func() { _ = handle.Release() }()
	return id.Alive() && handle.Signal(sig) == nil
}
