// Package world gives a test the built program, a real repository, a private
// HOME and a scripted agent (see agent.sh).
package world

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"autobuild/internal/proc"
)

//go:embed agent.sh
var agentScript string

const gitConfig = `[user]
name = Tester
email = tester@example.invalid
[init]
defaultBranch = main
[maintenance]
auto = false
`

// Patience bounds every wait. It is long, because only a failing test waits that long.
const Patience = 3 * time.Minute

// TB is the part of testing.TB that a world needs; rapid.T and testscript can give it too.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// World is one test's machine.
type World struct {
	Root string   // holds repo, home, bin and the agent's marks
	Repo string   // a repository on main, with settings for auto-merge and no commit yet
	Env  []string // the whole environment of every command; later entries win
	// Owner marks every process that the test starts, and all that those start.
	Owner proc.Owner

	t TB
}

// New makes a world in a temporary folder.
func New(t testing.TB) *World { return NewIn(t, t.TempDir(), Binary(t)) }

// NewIn makes a world in the folder root, with binary as its autobuild.
func NewIn(t TB, root, binary string) *World {
	t.Helper()
	root, err := filepath.EvalSymlinks(root)
	w := &World{Root: root, Repo: filepath.Join(root, "repo"), Owner: proc.NewOwner(), t: t}
	w.Must(err)
	t.Cleanup(func() { w.Owner.End(0) })
	w.Env = []string{
		"PATH=" + root + "/bin:" + os.Getenv("PATH"),
		"HOME=" + root + "/home",
		"TMPDIR=" + root + "/tmp",
		"WORLD=" + root,
		"LANG=C.UTF-8",
		"GIT_CONFIG_NOSYSTEM=1",
		"AUTOBUILD_SANDBOX=1",
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",
		w.Owner.Env(),
	}
	w.Write("../home/.gitconfig", gitConfig)
	w.Write("../tmp/.keep", "")
	w.Write("../starts", "")
	w.Script("claude", agentScript)
	w.Must(os.Symlink(binary, root+"/bin/autobuild"))
	if _, err := os.Stat(w.Repo + "/.autobuild/config.yml"); err != nil {
		w.Config("checks: [test ! -e broken]")
	}
	w.Git("init", "--quiet", "--template=")
	return w
}

// Must fails the test on an error.
func (w *World) Must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

// Write writes a file, named from the top of the repository.
func (w *World) Write(name, content string) {
	w.t.Helper()
	path := filepath.Join(w.Repo, name)
	w.Must(os.MkdirAll(filepath.Dir(path), 0o777))
	w.Must(os.WriteFile(path, []byte(content), 0o666))
}

// Read reads a file, named from the top of the repository. It is "" if there is none.
func (w *World) Read(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.Repo, name))
	return string(data)
}

// Script puts a program on PATH.
func (w *World) Script(name, content string) {
	w.t.Helper()
	syscall.ForkLock.RLock() // a child forked meanwhile would keep the file open for writing, and so busy
	defer syscall.ForkLock.RUnlock()
	w.Write("../bin/"+name, content)
	w.Must(os.Chmod(filepath.Join(w.Root, "bin", name), 0o777))
}

// Config replaces the settings with these lines. By default the mode is auto-merge, the one check passes,
// and there is no sandbox, since the scripted agent signals through files outside its worktree.
func (w *World) Config(lines ...string) {
	sets := func(key string) bool { return strings.Contains("\n"+strings.Join(lines, "\n"), "\n"+key+":") }
	if !sets("integration") {
		lines = append(lines, "integration: auto-merge")
	}
	if !sets("checks") {
		lines = append(lines, `checks: ["true"]`)
	}
	if !sets("sandbox") {
		lines = append(lines, "sandbox: none")
	}
	w.Write(".autobuild/config.yml", strings.Join(lines, "\n")+"\n")
}

// Task writes a task whose session runs script. front is further lines of front matter.
func (w *World) Task(id, script string, front ...string) {
	head := strings.Join(append([]string{"id: " + id, "title: Do " + id}, front...), "\n")
	w.Write("tasks/"+id+".md", "---\n"+head+"\n---\n\n$ "+strings.ReplaceAll(script, "\n", "\n$ ")+"\n")
}

// Commit commits everything.
func (w *World) Commit() {
	w.t.Helper()
	w.Git("add", "--all")
	w.Git("commit", "--quiet", "--allow-empty", "--message=Change things")
}

// Mark lets the sessions that await name go on.
func (w *World) Mark(name string) { w.Write("../"+name, "") }

// Marked reports whether a session has made a mark.
func (w *World) Marked(name string) bool {
	_, err := os.Stat(filepath.Join(w.Root, name))
	return err == nil
}

// Starts lists the task of each session that the scripted agent has begun.
func (w *World) Starts() []string { return strings.Fields(w.Read("../starts")) }

// Await waits until a condition holds.
func (w *World) Await(what string, holds func() bool) {
	w.t.Helper()
	start := time.Now()
	for !holds() {
		waited := time.Since(start)
		if waited > Patience {
			w.t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(min(5*time.Millisecond+waited/20, 200*time.Millisecond))
	}
}

// Cmd describes a program that runs in the repository, with the world's environment.
func (w *World) Cmd(argv ...string) proc.Cmd {
	return proc.Cmd{Argv: argv, Dir: w.Repo, Env: w.Env}
}

// Git runs git in the repository, and returns its output. It must succeed.
func (w *World) Git(args ...string) string {
	w.t.Helper()
	out, err := proc.Output(context.Background(), w.Cmd(append([]string{"git"}, args...)...))
	w.Must(err)
	return strings.TrimSpace(string(out))
}

// Command is a started autobuild.
type Command struct {
	*proc.Process
	Stdout, Stderr *proc.Tail

	w    *World
	args []string
}

// Start starts autobuild in the repository.
func (w *World) Start(args ...string) *Command {
	w.t.Helper()
	c := &Command{Stdout: &proc.Tail{Limit: 64 << 20}, Stderr: &proc.Tail{Limit: 1 << 20}, w: w, args: args}
	cmd := w.Cmd(append([]string{w.Root + "/bin/autobuild"}, args...)...)
	cmd.Stdout = c.Stdout
	cmd.Stderr = c.Stderr
	var err error
	c.Process, err = proc.Start(cmd)
	w.Must(err)
	return c
}

// Output is all that the command has printed.
func (c *Command) Output() string { return c.Stderr.String() + c.Stdout.String() }

// Code waits for the command, and returns its exit code.
func (c *Command) Code() int {
	c.w.t.Helper()
	select {
	case <-c.Done():
	case <-time.After(Patience):
		c.Stop(syscall.SIGQUIT, time.Second)
		c.w.t.Fatalf("autobuild %v hangs:\n%s", c.args, c.Output())
	}
	return proc.ExitCode(c.Wait())
}

// Exits waits for the command, which must exit with code, and returns all that it printed.
func (c *Command) Exits(code int) string {
	c.w.t.Helper()
	if got := c.Code(); got != code {
		c.w.t.Fatalf("autobuild %v exited with %d, not %d:\n%s", c.args, got, code, c.Output())
	}
	return c.Output()
}

// Run runs autobuild, which must exit with code, and returns all that it printed.
func (w *World) Run(code int, args ...string) string {
	w.t.Helper()
	return w.Start(args...).Exits(code)
}

// JSON runs autobuild with --json, and decodes what it prints.
func (w *World) JSON(into any, args ...string) {
	w.t.Helper()
	c := w.Start(append(args, "--json")...)
	c.Exits(0)
	w.Must(json.Unmarshal([]byte(c.Stdout.String()), into))
}

// Row is a task in `status --json`.
type Row struct {
	ID, State, Reason, Cause, Branch string
	Attempts                         int
	CostUSD                          float64 `json:"cost_usd"`
	Estimate                         bool    `json:"cost_estimated"`
	PRURL                            string  `json:"pr_url"`
}

// Tasks is `status --json`, by id.
func (w *World) Tasks() map[string]Row {
	w.t.Helper()
	var status struct{ Tasks []Row }
	w.JSON(&status, "status")
	rows := map[string]Row{}
	for _, row := range status.Tasks {
		rows[row.ID] = row
	}
	return rows
}

// Mismatch describes how the tasks differ from wants such as "a=done", or is "".
func (w *World) Mismatch(wants ...string) (problems string) {
	w.t.Helper()
	rows := w.Tasks()
	for _, want := range wants {
		id, state, _ := strings.Cut(want, "=")
		if rows[id].State != state {
			problems += fmt.Sprintf("%s is %q (%s), not %s\n", id, rows[id].State, rows[id].Reason, state)
		}
	}
	return problems
}

// Expect fails the test unless the tasks are as wants such as "a=done" say.
func (w *World) Expect(wants ...string) {
	w.t.Helper()
	if problems := w.Mismatch(wants...); problems != "" {
		w.t.Fatalf("%s", problems)
	}
}
