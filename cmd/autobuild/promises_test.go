package main_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"autobuild/internal/testkit/world"
	"autobuild/session/runner"
)

// night is a world that keeps, outside autobuild, the evidence that its promises are judged by.
type night struct {
	*world.World
	t     *testing.T
	tasks []string
	notes string // a person's uncommitted edit
}

// nightCheck fails on a file named broken-*, and lists each tree that it passes.
// It first runs the script on-any-check and then, once the rehearsal is over and a session has begun, on-check.
const nightCheck = `#!/bin/sh
[ ! -e "$WORLD/on-any-check" ] || . "$WORLD/on-any-check"
[ ! -e "$WORLD/on-check" ] || [ ! -s "$WORLD/starts" ] || . "$WORLD/on-check"
for f in broken-*; do [ ! -e "$f" ] || { echo "$f is there"; exit 1; }; done
git rev-parse 'HEAD^{tree}' >>"$WORLD/passed"
`

// prologue notes a second live session of the same task, and writes a file that must reach base.
const prologue = `exec 9>"$WORLD/live-$ID"; flock -n 9; [ $? != 1 ] || echo "$ID" >>"$WORLD/twice"
write "work/$ID.$N" && echo "work/$ID.$N" >>"$WORLD/wrote"
`

func newNight(t *testing.T, settings ...string) *night {
	return newNightIn(t, t.TempDir(), settings...)
}

func newNightIn(t *testing.T, root string, settings ...string) *night {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("these tests find processes in /proc")
	}
	n := &night{World: world.NewIn(t, root, world.FastBinary(t)), t: t}
	n.Env = append(n.Env, "AUTOBUILD_ALLOW_DIRTY_BASE=1", "AUTOBUILD_CRASH_DIR="+n.Root+"/crash")
	n.Script("night-check", nightCheck)
	n.Script("notify", "#!/bin/sh\necho \"$AUTOBUILD_EVENT: $AUTOBUILD_MESSAGE\" >>\"$WORLD/notified\"\n")
	n.Config(append(settings, "checks: [night-check]", "notify_command: notify")...)
	n.Write("notes.txt", "committed\n")
	return n
}

// task adds a task that must land in the end.
func (n *night) task(id, script string, front ...string) {
	n.tasks = append(n.tasks, id)
	n.Task(id, prologue+script, front...)
}

// begin commits the backlog, and leaves a person's edit in the checkout.
func (n *night) begin() {
	n.Commit()
	n.edit("not committed\n")
}

func (n *night) edit(notes string) {
	n.notes = notes
	n.Write("notes.txt", notes)
}

func (n *night) await(marks ...string) {
	n.t.Helper()
	for _, name := range marks {
		n.Await(name, func() bool { return n.Marked(name) })
	}
}

// awaitOutput waits until a running command has printed something.
func (n *night) awaitOutput(c *world.Command, want string) {
	n.t.Helper()
	n.Await(want, func() bool { return exited(c) || strings.Contains(c.Output(), want) })
	n.contains(c.Output(), want)
}

func (n *night) contains(got string, wants ...string) {
	n.t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			n.t.Fatalf("%q is missing from:\n%s", want, got)
		}
	}
}

// started asserts which sessions were started, in any order.
func (n *night) started(want string) {
	n.t.Helper()
	if got := strings.Join(slices.Sorted(slices.Values(n.Starts())), " "); got != want {
		n.t.Fatalf("sessions were started for %q, not %q", got, want)
	}
}

// oneAttempt asserts that only one of a task's sessions counted against it.
func (n *night) oneAttempt(id string) {
	n.t.Helper()
	if row := n.Tasks()[id]; row.Attempts != 1 {
		n.t.Fatalf("want one attempt used: %+v", row)
	}
}

func exited(c *world.Command) bool {
	select {
	case <-c.Done():
		return true
	default:
		return false
	}
}

// process is a live process that carries the world's mark.
type process struct {
	pid  int
	role string
	args string
}

func (n *night) owns(pid int) bool {
	env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return bytes.Contains(env, []byte(n.Owner.Env()+"\x00"))
}

// roles says what a process is, from the base name of its first argument.
var roles = map[string]string{
	"run":          "supervisor",
	runner.Command: "runner",
	"claude":       "agent",
	"night-check":  "check",
}

// processes lists the world's processes.
func (n *night) processes() (found []process) {
	entries, err := os.ReadDir("/proc")
	n.Must(err)
	for _, e := range entries {
		pid, err := strconv.Atoi(e.Name())
		if err != nil || !n.owns(pid) {
			continue
		}
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		argv := append(strings.Split(string(line), "\x00"), "")
		role := roles[filepath.Base(argv[1])]
		if filepath.Base(argv[0]) == "git" {
			role = "git"
		} else if role == "agent" && !slices.Contains(argv, "-p") {
			role = ""
		}
		found = append(found, process{pid: pid, role: role, args: strings.Join(argv, " ")})
	}
	return found
}

// signal signals a process if it is still the world's. The handle keeps its id from changing hands meanwhile.
func (n *night) signal(p process, sig syscall.Signal) bool {
	handle, err := os.FindProcess(p.pid)
	n.Must(err)
	defer func() { _ = handle.Release() }()
	return n.owns(p.pid) && handle.Signal(sig) == nil
}

// signalAll signals the world's processes until no new one appears, and returns how many there were.
func (n *night) signalAll(sig syscall.Signal) int {
	seen := map[int]bool{}
	for fresh := true; fresh; {
		fresh = false
		for _, p := range n.processes() {
			if !seen[p.pid] && n.signal(p, sig) {
				seen[p.pid] = true
				fresh = true
			}
		}
	}
	return len(seen)
}

// killAll is a power cut: all are stopped first, so that none can react to another's death.
func (n *night) killAll() bool {
	hit := n.signalAll(syscall.SIGSTOP) > 0
	n.Await("everything to die", func() bool { return n.signalAll(syscall.SIGKILL) == 0 })
	return hit
}

// The ways to break a promise.
const (
	lost        = "tasks lost"
	landedTwice = "landed twice"
	redTips     = "red tips"
	workLost    = "files of work lost"
	restarted   = "live sessions restarted"
	dirtied     = "checkouts changed"
	litter      = "locks, worktrees or branches left"
	strays      = "processes left"
)

// breaches lists, by kind, how the promises are broken now that the backlog should be drained.
func (n *night) breaches() map[string][]string {
	found := map[string][]string{}
	add := func(kind string, what ...string) {
		if len(what) > 0 {
			found[kind] = append(found[kind], what...)
		}
	}
	// The helpers of a killed process end by themselves, a moment after it.
	for start := time.Now(); len(n.processes()) > 0 && time.Since(start) < 20*time.Second; {
		time.Sleep(20 * time.Millisecond)
	}
	for _, p := range n.processes() {
		add(strays, p.args)
	}

	const taskTrailer = "--format=%(trailers:key=Autobuild-Task,valueonly)"
	landings := strings.Fields(n.Git("log", "--first-parent", taskTrailer, "main"))
	rows := n.Tasks()
	for _, id := range n.tasks {
		if first := slices.Index(landings, id); first < 0 || rows[id].State != "done" {
			add(lost, fmt.Sprintf("%+v", rows[id]))
		} else if slices.Contains(landings[first+1:], id) {
			add(landedTwice, id)
		}
	}
	for line := range strings.Lines(n.Git("log", "--walk-reflogs", "--format=%T %gs", "main")) {
		tree, how, _ := strings.Cut(line, " ")
		if !strings.HasPrefix(how, "commit") && !strings.Contains(n.Read("../passed"), tree) {
			add(redTips, "never checked: "+line)
		}
	}
	add(redTips, strings.Fields(n.Git("log", "--first-parent", "--format=%h", "main", "--", "broken-*"))...)
	files := strings.Fields(n.Git("ls-tree", "-r", "--name-only", "main"))
	onBase := func(name string) bool { return slices.Contains(files, name) }
	add(workLost, slices.DeleteFunc(strings.Fields(n.Read("../wrote")), onBase)...)
	add(restarted, strings.Fields(n.Read("../twice"))...)

	status := n.Git("status", "--porcelain", "--", ":!.autobuild")
	if status != "M notes.txt" || n.Read("notes.txt") != n.notes {
		add(dirtied, status)
	}
	n.Must(filepath.WalkDir(n.Repo+"/.git", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".lock") || strings.HasPrefix(filepath.Base(path), "intent-") {
			add(litter, path)
		}
		return err
	}))
	for _, pattern := range []string{
		n.Repo + "/.git/worktrees/*",
		n.Repo + "/.git/autobuild/private/*",
		n.worktrees() + "/*/*",
	} {
		paths, _ := filepath.Glob(pattern)
		add(litter, paths...)
	}
	add(litter, strings.Fields(n.Git("for-each-ref", "--format=%(refname)", "refs/heads/autobuild/"))...)
	n.Git("fsck", "--strict", "--no-dangling")
	return found
}

func (n *night) worktrees() string { return n.Root + "/home/.local/state/autobuild" }

// kept fails the test for each broken promise, and returns them.
func (n *night) kept() map[string][]string {
	n.t.Helper()
	found := n.breaches()
	for _, kind := range slices.Sorted(maps.Keys(found)) {
		n.t.Errorf("%s: %q", kind, found[kind])
	}
	return found
}

// finish runs again, which must drain the backlog and keep every promise.
func (n *night) finish(args ...string) string {
	n.t.Helper()
	out := n.Run(0, append([]string{"run"}, args...)...)
	if len(n.kept()) > 0 {
		n.t.Fatalf("the last run said:\n%s", out)
	}
	return out
}

// A judge that finds nothing proves nothing, so break every promise by hand.
func TestBrokenPromisesAreNoticed(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.task("a", "")
	n.task("b", "")
	n.begin()
	n.Run(0, "run", "a")
	n.Git("rm", "--quiet", "work/a.1")
	n.Write("broken-a", "")
	n.Git("add", "broken-a")
	n.Git("commit", "--quiet", "--message=Again\n\nAutobuild-Task: a")
	n.Write("notes.txt", "reset\n")
	n.Write(".git/HEAD.lock", "")
	n.Write("../twice", "a\n")
	found := n.breaches()
	for _, kind := range []string{lost, landedTwice, redTips, workLost, restarted, dirtied, litter} {
		if len(found[kind]) != 1 {
			t.Errorf("%s: %q", kind, found[kind])
		}
	}
}
