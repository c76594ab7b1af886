package proc

import (
	"bytes"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Positions in /proc/PID/stat, counted from the state.
const (
	statParent  = 1
	statSession = 3
	statFlags   = 6
	statCPU     = 11 // utime, stime, cutime, cstime
	statStart   = 19
)

const (
	kernelThread = 0x00200000            // among the flags
	tick         = 10 * time.Millisecond // the unit of the times
)

// A process may end, or belong to another user, while /proc is read. So in this file an error
// counts as no data, and the numbers that the kernel writes are taken to be well formed.

// hidesEnvironments says that the mark of some processes cannot be read. It is a variable for tests.
var hidesEnvironments = false

// now is the time on the clock of Identity.Start.
func now() uint64 {
	var sinceBoot unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot) // Linux has this clock
	return uint64(time.Duration(sinceBoot.Nano()) / tick)
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

// stat gives the fields after the program's name, which may hold spaces. It is nil if there is no such process.
// It is called for every process there is, so it makes no os.File.
func stat(pid int) []string {
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(fd) }()
	var buf [1024]byte
	n, _ := syscall.Read(fd, buf[:])
	data := buf[:max(n, 0)]
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) <= statStart {
		return nil
	}
	return fields
}

// lookup finds a live process: no zombie, and no thread of the kernel.
func lookup(pid int) (entry, bool) {
	fields := stat(pid)
	if fields == nil {
		return entry{}, false
	}
	parent, _ := strconv.Atoi(fields[statParent])
	session, _ := strconv.Atoi(fields[statSession])
	flags, _ := strconv.ParseUint(fields[statFlags], 10, 64)
	start, _ := strconv.ParseUint(fields[statStart], 10, 64)
	id := Identity{PID: pid, Start: start, Boot: bootID()}
	return entry{Identity: id, parent: parent, session: session}, fields[0] != "Z" && flags&kernelThread == 0
}

func dirNames(path string) []string {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	return names
}

// table lists the live processes.
func table() []entry {
	var all []entry
	for _, name := range dirNames("/proc") {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if e, ok := lookup(pid); ok {
			all = append(all, e)
		}
	}
	return all
}

func environ(pid int) []byte {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return data
}

func cpuTime(pid int) (total time.Duration) {
	fields := stat(pid)
	if fields == nil {
		return 0
	}
	for _, field := range fields[statCPU : statCPU+4] {
		ticks, _ := strconv.Atoi(field)
		total += time.Duration(ticks) * tick
	}
	return total
}

var adopting atomic.Bool

// WatchOrphans makes this process the parent of any descendant whose own
// parent dies, so that MayHaveOrphans can answer without searching every process.
func WatchOrphans() {
	const rest = 200 * time.Millisecond // most exits are of our own commands
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return // then only their marks find orphans
	}
	if already := adopting.Swap(true); already {
		return
	}
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	go func() {
		for range exits {
			for _, pid := range adopted() {
				_, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
			}
			time.Sleep(rest)
		}
	}()
}

// MayHaveOrphans is false when it is certain that no command, once ended, has left a process behind.
func MayHaveOrphans() bool {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil || !adopting.Load() {
		return true
	}
	// Each bubblewrap leaves its first process, which is exiting. That is quicker to wait for than to search for.
	for range 4 {
		left := adopted()
		if len(left) == 0 {
			return false
		}
		for _, pid := range left {
			if ended, _ := syscall.Wait4(pid, nil, syscall.WNOHANG, nil); ended == 0 {
				time.Sleep(time.Millisecond)
				break
			}
		}
	}
	return true
}

// adopted lists the children that this process did not start.
func adopted() (pids []int) {
	if !adopting.Load() {
		return nil
	}
	started.Lock()
	defer started.Unlock()
	for _, thread := range dirNames("/proc/self/task") {
		data, _ := os.ReadFile("/proc/self/task/" + thread + "/children")
		for field := range strings.FieldsSeq(string(data)) {
			pid, _ := strconv.Atoi(field)
			if _, ours := started.pids.Load(pid); !ours {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}
