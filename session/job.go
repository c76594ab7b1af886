package session

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"autobuild/backlog/store"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/agent"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// The files that a trial keeps in its session directory.
const (
	PromptFile     = "prompt.md"
	StreamFile     = "session.out"
	StderrFile     = "session.err"
	TrajectoryFile = "trajectory.json"
)

// Home is the folder for the trials that belong to no task: dir, unless that is empty.
func Home(dir string) (string, error) {
	if dir != "" {
		return filepath.Abs(dir)
	}
	state, err := sandbox.StateDir()
	return filepath.Join(state, "exec"), err
}

// Place is where an agent runs. A *worktree.Slot is one, and so is a Folder.
type Place interface {
	// Command wraps a command so that it runs there, with the owner's mark and with env added.
	// spec adds to what it may reach in a sandbox.
	Command(spec sandbox.Spec, argv []string, env ...string) (*sandbox.Command, error)
	// EndProcesses ends whatever commands have left running there.
	EndProcesses()
}

// Job is one agent, one prompt and the limits on them.
type Job struct {
	Agent *agent.Agent
	// Request needs Dir and SessionDir, absolute and existing. Its BudgetUSD is kept for
	// any agent that reports cost, and is refused for the others.
	Request agent.Request
	Prompt  string
	Place   Place
	Owner   proc.Owner // whose mark Place gives
	Env     []string   // added to the agent's environment

	// Stall is how long the agent may be idle, and Grace how long it may stay
	// once it has reported. A Timeout or Stall of zero is no limit.
	Timeout, Stall, Grace time.Duration
	// Reported says whether the agent has given its result. If nil, its final event does.
	Reported func() bool
	// OnProgress, if set, is called about once a second.
	OnProgress func(agent.Progress)
}

// Ending is how a trial ended, and what it cost.
type Ending struct {
	agent.Outcome
	// Cut is why it did not run to its own end: Stopped, Deadline, Stalled,
	// ShareSpent or CannotStart. Problem says so in words.
	Cut     store.Cause
	Problem string
	// ExitedWell says that an agent with no final event of its own exited with 0.
	ExitedWell bool
}

// Trouble says why the agent did not finish its reply, or is "" if it did.
func (r Ending) Trouble() string {
	switch {
	case r.Failure == agent.None && (r.Final || r.ExitedWell && r.Cut == ""):
		return ""
	case r.Cut != "":
		return r.Problem
	case r.Failure != agent.None:
		return cmp.Or(r.Message, "the agent failed")
	}
	return "the agent exited before it had finished"
}

// Command is how the agent would be started, or why it cannot be. It changes nothing.
func (j Job) Command() (*sandbox.Command, error) {
	r := j.Request
	if r.BudgetUSD > 0 && !j.Agent.ReportsCost {
		return nil, fmt.Errorf("%s reports no cost, so a budget in dollars cannot be kept: set task_budget_usd and run_budget_usd to 0, or choose another agent", j.Agent.Name)
	}
	r.PromptFile, r.Env = filepath.Join(r.SessionDir, PromptFile), append(worktree.Environ(), j.Env...)
	command, err := j.Agent.Command(r)
	if err != nil {
		return nil, err
	}
	spec := sandbox.Spec{Agent: j.Agent.Name, Provider: r.Provider, Writable: []string{r.SessionDir}}
	return j.Place.Command(spec, command.Argv, slices.Concat(j.Env, command.Env, []string{"AUTOBUILD_SESSION_DIR=" + r.SessionDir})...)
}

// probe refuses an agent whose own sandbox cannot start. Codex would carry on, able to
// read no file, and give its reply with no sign of that in its stream.
func (j Job) probe(ctx context.Context) error {
	r := j.Request
	r.PromptFile, r.Env = filepath.Join(r.SessionDir, PromptFile), append(worktree.Environ(), j.Env...)
	command, err := j.Agent.Command(r)
	if err != nil || command.Probe == nil {
		return nil // Command reports the error
	}
	cmd, err := j.Place.Command(sandbox.Spec{Agent: j.Agent.Name, Provider: r.Provider}, command.Probe, j.Env...)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	said := &proc.Tail{Limit: 4 << 10}
	cmd.Stderr = said
	if cmd.Run(ctx) == nil {
		return nil
	} else if _, why, found := strings.Cut(said.String(), "bwrap: "); found { // another failure may be a version with no such command
		return fmt.Errorf("%s could read no file, since its own sandbox does not start here (%s); "+
			"run it where it can make user namespaces, which root inside a sandbox cannot, or choose another agent", j.Agent.Name, text.Line(why))
	}
	return nil
}

// Run runs the agent until it exits, passes a limit or ctx ends, and then ends
// all that it started. After an error the agent was not started.
func (j Job) Run(ctx context.Context) (Ending, error) {
	if err := j.probe(ctx); err != nil {
		return Ending{}, err
	}
	cmd, err := j.Command()
	if err != nil {
		return Ending{}, err
	}
	if j.Request.Schema != "" && !j.Agent.TakesSchema {
		j.Prompt += "\n\nEnd your reply with one JSON object that follows this JSON Schema:\n\n" + j.Request.Schema + "\n"
	}
	prompt, err := os.OpenFile(filepath.Join(j.Request.SessionDir, PromptFile), os.O_RDWR|os.O_CREATE|os.O_TRUNC|syscall.O_NOFOLLOW, 0o666)
	if err != nil {
		return Ending{}, err
	}
	defer prompt.Close()
	if _, err := prompt.WriteAt([]byte(j.Prompt), 0); err != nil { // the offset stays at the start, for the agent
		return Ending{}, err
	}
	cmd.Stdin = prompt
	stream := j.Agent.NewStream()
	trajectory := record(j.Agent, stream, j.Request.SessionDir, j.Prompt, time.Now)
	result, err := j.watch(ctx, cmd, stream)
	if err != nil {
		result = Ending{Cut: store.CannotStart, Problem: err.Error()}
	}
	if j.Request.Schema != "" && result.Structured == nil && result.Trouble() == "" {
		result.Structured = LastObject(result.FinalText)
	}
	result.Model = cmp.Or(result.Model, j.Request.Model)
	trajectory.close(result)
	return result, err
}

// Recover works out from its log how far an agent got whose watcher died, and writes its trajectory.
func Recover(a *agent.Agent, dir string) Ending {
	result := Ending{Cut: store.Died, Problem: "its runner died"}
	log, err := worktree.ReadLog(filepath.Join(dir, StreamFile))
	if err != nil {
		return result
	}
	defer log.Close()
	var prompt []byte
	if file, err := worktree.ReadLog(filepath.Join(dir, PromptFile)); err == nil {
		prompt, _ = io.ReadAll(io.LimitReader(file, textLimit+1))
		_ = file.Close()
	}
	stream := a.NewStream()
	trajectory := record(a, stream, dir, string(prompt), func() time.Time { return time.Time{} })
	_, _ = io.Copy(stream, log)
	result.Outcome = stream.Outcome(128+int(syscall.SIGKILL), "")
	trajectory.close(result)
	return result
}

// LastObject finds the last JSON object in a reply, or is nil.
func LastObject(reply string) (found json.RawMessage) {
	for range 1000 {
		start := strings.IndexByte(reply, '{')
		if start < 0 {
			break
		}
		var object json.RawMessage
		if json.NewDecoder(strings.NewReader(reply[start:])).Decode(&object) == nil {
			found = object
		}
		reply = reply[start+max(len(object), 1):]
	}
	return found
}

// Folder is a Place that is any directory on this machine.
type Folder struct {
	Dir     string
	Owner   proc.Owner
	Grace   time.Duration
	Sandbox sandbox.Sandbox
}

// Command implements Place.
func (f Folder) Command(spec sandbox.Spec, argv []string, env ...string) (*sandbox.Command, error) {
	spec.Name, spec.Owner, spec.Writable = "exec", f.Owner, append(spec.Writable, f.Dir)
	for _, name := range []string{".git", ".autobuild"} { // what they hold is run outside
		if info, err := os.Lstat(filepath.Join(f.Dir, name)); err == nil && info.Mode()&os.ModeSymlink == 0 || err != nil && unix.Access(f.Dir, unix.W_OK) == nil {
			spec.Sealed = append(spec.Sealed, filepath.Join(f.Dir, name))
		}
	}
	env = slices.Concat(worktree.Environ(), []string{"PWD=" + f.Dir, "GIT_TERMINAL_PROMPT=0", f.Owner.Env()}, env)
	return f.Sandbox.Wrap(spec, proc.Cmd{Argv: argv, Dir: f.Dir, Env: env})
}

// EndProcesses implements Place.
func (f Folder) EndProcesses() { f.Owner.End(f.Grace) }
