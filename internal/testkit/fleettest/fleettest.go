// Package fleettest gives a world a fleet: Temporal's development server, a git remote and worker processes.
package fleettest

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

// server is the test process's one Temporal server.
var server struct {
	sync.Mutex
	dir, address string
	process      *proc.Process
}

// Stop ends the server, if one was started. TestMain calls it.
func Stop() {
	KillServer()
	_ = os.RemoveAll(server.dir) // at worst a temporary folder is left
}

// KillServer kills the server, and leaves its database. A test that does so cannot be parallel.
func KillServer() {
	server.Lock()
	defer server.Unlock()
	if server.process != nil {
		server.process.Stop(syscall.SIGKILL, 0)
		server.process = nil
	}
}

// LoseDatabase kills the server and deletes all that it knew.
func LoseDatabase() { Stop() }

// StartServer starts the server unless it runs, and returns its address, which never changes.
func StartServer(t testing.TB) string {
	t.Helper()
	temporal := tools.Path(t, "temporal")
	server.Lock()
	defer server.Unlock()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("starting Temporal: %v", err)
		}
	}
	if server.process != nil {
		return server.address
	}
	if server.dir == "" {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		must(err)
		server.address = free.Addr().String()
		must(free.Close())
		server.dir, err = os.MkdirTemp("", "autobuild-temporal-")
		must(err)
	}
	must(os.MkdirAll(server.dir, 0o700))
	host, port, err := net.SplitHostPort(server.address)
	must(err)
	command := func(args ...string) proc.Cmd {
		return proc.Cmd{
			Argv: append([]string{temporal}, args...),
			Env:  []string{"HOME=" + server.dir, "TEMPORAL_VERSION_CHECK_DISABLED=1"},
		}
	}
	database := filepath.Join(server.dir, "db")
	serve := command("server", "start-dev", "--headless", "--ip", host, "--port", port, "--db-filename", database)
	process, err := proc.Start(serve)
	must(err)
	server.process = process
	probe := command("task-queue", "describe", "--legacy-mode", "--task-queue", "none", "--address", server.address)
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		select {
		case <-process.Done():
			server.process = nil
			t.Fatalf("Temporal ended at once: %v", process.Wait())
		default:
		}
		err := serverAnswers(probe)
		if err == nil || time.Since(start) > world.Patience {
			must(err)
			return server.address
		}
	}
}

// serverAnswers runs probe against the server, but only once its port is open.
func serverAnswers(probe proc.Cmd) error {
	conn, err := net.Dial("tcp", server.address)
	if err != nil {
		return err
	}
	_ = conn.Close() // nothing was sent
	return proc.Run(context.Background(), probe)
}

// Fleet is a world's fleet.
type Fleet struct {
	*world.World
	Remote  string // a bare repository, which is the world's origin
	Address string
	Queue   string

	t testing.TB
}

// New gives a world an empty remote, and a task queue of its own.
func New(t testing.TB, w *world.World) *Fleet {
	f := &Fleet{
		World:   w,
		Remote:  filepath.Join(w.Root, "remote.git"),
		Address: StartServer(t),
		Queue:   string(w.Owner),
		t:       t,
	}
	w.Must(os.Symlink(world.Build(t, "autobuild-fleet"), filepath.Join(w.Root, "bin", "autobuild-fleet")))
	w.Git("init", "--quiet", "--bare", "--template=", f.Remote)
	w.Git("remote", "add", "origin", f.Remote)
	return f
}

// Config is World.Config with the fleet's settings. A line that starts with a space is one of those.
func (f *Fleet) Config(lines ...string) {
	all := []string{"fleet:", " address: " + f.Address, " task_queue: " + f.Queue}
	for _, line := range lines {
		if strings.HasPrefix(line, " ") {
			all = append(all, line)
		} else {
			all = slices.Insert(all, 0, line)
		}
	}
	f.World.Config(all...)
}

// Worker is a worker's process.
type Worker struct {
	*proc.Process
	Log *proc.Tail
}

// Launch starts a worker with a home of its own. Its sessions and checks find its name in $WORKER.
func (f *Fleet) Launch(name string, args ...string) *Worker {
	f.t.Helper()
	f.Write("../"+name+"/.gitconfig", f.Read("../home/.gitconfig"))
	home := filepath.Join(f.Root, name)
	w := &Worker{Log: &proc.Tail{Limit: 1 << 20}}
	if !slices.Contains(args, "--repo") {
		args = append(args, "--repo", "file://"+f.Remote)
	}
	argv := []string{
		f.Root + "/bin/autobuild-fleet", "worker",
		"--name", name,
		"--set", "fleet.address=" + f.Address,
		"--set", "fleet.task_queue=" + f.Queue,
		"--set", "sandbox=none",
	}
	var err error
	w.Process, err = proc.Start(proc.Cmd{
		Argv:   append(argv, args...),
		Dir:    home,
		Env:    slices.Concat(f.Env, []string{"HOME=" + home, "WORKER=" + name}),
		Stderr: w.Log,
	})
	f.Must(err)
	f.t.Cleanup(func() {
		w.Stop(syscall.SIGKILL, 0)
		if f.t.Failed() {
			f.t.Logf("worker %s:\n%s", name, w.Log)
		}
	})
	return w
}

// Worker is Launch, and waits until the worker is ready.
func (f *Fleet) Worker(name string, args ...string) *Worker {
	f.t.Helper()
	w := f.Launch(name, args...)
	f.Await(name+" to be ready", func() bool {
		select {
		case <-w.Done():
			f.t.Fatalf("%s ended: %v", name, w.Wait())
		default:
		}
		return strings.Contains(w.Log.String(), "is ready")
	})
	return w
}
