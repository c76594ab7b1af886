package session

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/agent"
	"autobuild/session/mcp"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// The files that every session keeps in its folder.
const (
	PromptFile     = "prompt.md"
	StreamFile     = "session.out"
	StderrFile     = "session.err"
	TrajectoryFile = "trajectory.json"
)

// mcpFile is there too, if the project has MCP servers. In argv, their secrets would be open to every user.
const mcpFile = "mcp.json"

// Home is the folder for the sessions that belong to no task: dir, unless that is empty.
func Home(dir string) (string, error) {
	if dir != "" {
		return filepath.Abs(dir)
	}
	state, err := sandbox.StateDir()
	return filepath.Join(state, "exec"), err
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
	// Services run beside the agent. Run removes their data.
	Services *sandbox.Services
	MCP      mcp.Config // the project's servers

	// Stall is how long the agent may be idle, and Grace how long it may stay
	// once it has reported. A Timeout or Stall of zero is no limit.
	Timeout, Stall, Grace time.Duration
	// Reported says whether the agent has given its result. If nil, its final event does.
	Reported func() bool
	// OnProgress, if set, is called about once a second.
	OnProgress func(agent.Progress)
}

// file is the path of a file in the session's folder.
func (j Job) file(name string) string { return filepath.Join(j.Request.SessionDir, name) }

// fullRequest is the request with what the job adds to it.
func (j Job) fullRequest() agent.Request {
	r := j.Request
	r.PromptFile = j.file(PromptFile)
	r.Env = append(worktree.Environ(), j.Env...)
	if len(j.MCP.Servers) > 0 {
		r.MCPFile, r.MCPServers = j.file(mcpFile), j.MCP.Names()
	}
	return r
}

// Command is how the agent would be started, or why it cannot be. It changes nothing.
func (j Job) Command() (*sandbox.Command, error) {
	r := j.fullRequest()
	if r.BudgetUSD > 0 && !j.Agent.ReportsCost {
		return nil, fmt.Errorf("%s reports no cost, so a budget in dollars cannot be kept: "+
			"set task_budget_usd and run_budget_usd to 0, or choose another agent", j.Agent.Name)
	}
	command, err := j.Agent.Command(r)
	if err != nil {
		return nil, err
	}
	spec := sandbox.Spec{Agent: j.Agent.Name, Provider: r.Provider, Writable: []string{r.SessionDir}}
	spec.Services = j.Services
	spec.Program, _ = j.Agent.Argv(r.Program, r.Env) // Command has read it already
	env := slices.Concat(j.Env, command.Env, []string{"AUTOBUILD_SESSION_DIR=" + r.SessionDir})
	return j.Place.Command(spec, command.Argv, env...)
}

// probe refuses an agent whose own sandbox cannot start. Codex would carry on, able to
// read no file, and give its reply with no sign of that in its stream.
func (j Job) probe(ctx context.Context) error {
	command, err := j.Agent.Command(j.fullRequest())
	if err != nil || command.Probe == nil {
		return nil // Command reports the error
	}
	spec := sandbox.Spec{Agent: j.Agent.Name, Provider: j.Request.Provider}
	cmd, err := j.Place.Command(spec, command.Probe, j.Env...)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	stderr := &proc.Tail{Limit: 4 << 10}
	cmd.Stderr = stderr
	if cmd.Run(ctx) == nil {
		return nil
	}
	_, why, found := strings.Cut(stderr.String(), "bwrap: ")
	if !found { // it may be a version that has no such command
		return nil
	}
	return fmt.Errorf("%s could read no file, since its own sandbox does not start here (%s); "+
		"run it where it can make user namespaces, which root inside a sandbox cannot, or choose another agent",
		j.Agent.Name, text.Line(why))
}

// Run runs the agent until it exits, passes a limit or ctx ends, and then ends
// all that it started. After an error the agent was not started.
func (j Job) Run(ctx context.Context) (Ending, error) {
	defer j.Services.Close()
	if err := j.probe(ctx); err != nil {
		return Ending{}, err
	}
	cmd, err := j.Command()
	if err != nil {
		return Ending{}, err
	}
	schema := j.Request.Schema
	if schema != "" && !j.Agent.TakesSchema {
		j.Prompt += "\n\nEnd your reply with one JSON object that follows this JSON Schema:\n\n" + schema + "\n"
	}
	prompt, err := os.OpenFile(j.file(PromptFile), os.O_RDWR|os.O_CREATE|os.O_TRUNC|syscall.O_NOFOLLOW, 0o666)
	if err != nil {
		return Ending{}, err
	}
	defer prompt.Close()
	if _, err := prompt.WriteAt([]byte(j.Prompt), 0); err != nil { // the offset stays at the start, for the agent
		return Ending{}, err
	}
	cmd.Stdin = prompt
	if len(j.MCP.Servers) > 0 {
		if err := os.WriteFile(j.file(mcpFile), j.MCP.JSON(), 0o600); err != nil {
			return Ending{}, err
		}
	}

	j.followLogin()
	defer maskFiles(j.Request.SessionDir)
	stream := j.Agent.NewStream()
	trajectory := startTrajectory(j.Agent, stream, j.Request.SessionDir, j.Prompt, time.Now)
	end, err := j.watch(ctx, cmd, stream)
	if err != nil {
		end = Ending{Cut: store.CannotStart, Problem: err.Error()}
	}
	if schema != "" && end.Structured == nil && end.Trouble() == "" {
		end.Structured = LastObject(end.FinalText)
	}
	end.Model = cmp.Or(end.Model, j.Request.Model)
	trajectory.close(end)
	return end, err
}

// Recover works out from its log how far an agent got whose watcher died, and writes its trajectory.
// Logs are disposable, so it makes do with what it can read.
func Recover(a *agent.Agent, dir string) Ending {
	end := Ending{Cut: store.Died, Problem: "its runner died"}
	maskFiles(dir)
	log, err := worktree.ReadLog(filepath.Join(dir, StreamFile))
	if err != nil {
		return end
	}
	defer log.Close()
	var prompt []byte
	if file, err := worktree.ReadLog(filepath.Join(dir, PromptFile)); err == nil {
		prompt, _ = io.ReadAll(io.LimitReader(file, textLimit+1))
		_ = file.Close()
	}
	stream := a.NewStream()
	unknownTime := func() time.Time { return time.Time{} }
	trajectory := startTrajectory(a, stream, dir, string(prompt), unknownTime)
	_, _ = io.Copy(stream, log)
	end.Outcome = stream.Outcome(128+int(syscall.SIGKILL), "")
	trajectory.close(end)
	return end
}
