package proc

import (
	"bytes"
	"crypto/rand"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

// Owner is a random mark that processes carry in their environment. It proves
// that a process is ours, even after it has left its parent's group and that
// parent has died.
type Owner string

// NewOwner makes a mark that no process carries yet.
func NewOwner() Owner { return Owner(rand.Text()[:16]) }

// Env is the variable that marks a process and all it starts. The mark is in
// the name, so that a process can have several owners.
func (o Owner) Env() string { return ownerPrefix + string(o) + "=1" }

const ownerPrefix = "AUTOBUILD_OWNER_"

var soleOwner atomic.Bool

// AdoptOrphans is WatchOrphans for a process that works for one owner at a
// time. Owner.End then also ends an orphan that has dropped its mark.
func AdoptOrphans() {
	soleOwner.Store(true)
	WatchOrphans()
}

// entry is one live process.
type entry struct {
	Identity
	parent, session int
}

// processes lists what carries the mark, the orphans that this process
// adopted, what is in the owner's sessions, and everything below any of them.
func (o Owner) processes() []entry {
	if o == "" {
		return nil
	}
	mark := []byte(o.Env() + "\x00")
	var orphans []int
	if soleOwner.Load() {
		orphans = adopted()
	}
	marked := func(e entry) bool { return slices.Contains(orphans, e.PID) || bytes.Contains(environ(e.PID), mark) }
	others := slices.DeleteFunc(table(), func(e entry) bool { return e.PID == os.Getpid() })
	return claim(others, marked, o.startedIn())
}

// End sends SIGTERM to the owner's processes, then SIGKILL to those left after
// grace, and returns once they are gone.
func (o Owner) End(grace time.Duration) {
	const giveUp = 10 * time.Second // a process stuck in the kernel cannot be killed
	const firstPause, longestPause = time.Millisecond, 50 * time.Millisecond
	defer o.forgetSessions()
	start := time.Now()
	warned := map[Identity]bool{}
	for pause := firstPause; time.Since(start) < grace+giveUp; pause = min(2*pause, longestPause) {
		for _, e := range o.processes() {
			if !warned[e.Identity] {
				warned[e.Identity] = true
				e.Signal(syscall.SIGTERM)
			}
		}
		// A process that was found only through its parent is remembered after that parent dies.
		for id := range warned {
			if !id.Alive() {
				delete(warned, id)
			} else if time.Since(start) >= grace {
				id.Signal(syscall.SIGKILL)
			}
		}
		// After the first round, search once more: a process may have started another as it ended.
		if len(warned) == 0 && (pause == firstPause || len(o.processes()) == 0) {
			return
		}
		time.Sleep(pause)
	}
}

// CPU is the processor time used by the owner's live processes, other than
// the process except, and by the children that they have waited for.
func (o Owner) CPU(except int) time.Duration {
	var total time.Duration
	for _, e := range o.processes() {
		if e.PID != except {
			total += cpuTime(e.PID)
		}
	}
	return total
}
