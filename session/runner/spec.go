// Package runner runs one attempt at a task: a worktree, a prompt and a coding
// agent, under a runner process that outlives the supervisor.
package runner

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/trial"
	"autobuild/session/agent"
	"autobuild/session/prompt"
)

// Spec is all that a runner is told.
type Spec struct {
	Repo   git.Location  `json:",omitzero"`
	Config config.Config `json:",omitzero"`
	Task   *backlog.Task
	// Backlog is the commit that holds the task file and the goal. Onto is the
	// commit to build on, which differs when the task stacks on work in review.
	Backlog, Onto string
	// After is the record from which the task was seen to be ready. If it is no longer the newest, nothing starts.
	After   string
	Run     string
	CapUSD  float64
	RedBase bool
	Builds  []Dependency
	Prompt  prompt.Prompt
	// Tethered says that a worker started it. It then takes snapshots, and stops when the worker dies.
	Tethered bool
}

// Dependency is a finished task that this one builds on.
type Dependency struct{ ID, Title, Summary string }

// NewJob is the agent and the limits that the settings give a task, or any prompt if t is nil.
func NewJob(root string, c config.Config, t *backlog.Task) (trial.Job, error) {
	seconds := func(n int) time.Duration { return time.Duration(n) * time.Second }
	if t != nil {
		c.TaskTimeoutSeconds = cmp.Or(t.TimeoutSeconds, c.TaskTimeoutSeconds)
	}
	a, request, err := Request(root, c, t)
	return trial.Job{
		Agent: a, Request: request,
		Timeout: seconds(c.TaskTimeoutSeconds), Stall: seconds(c.StallTimeoutSeconds), Grace: seconds(c.KillGraceSeconds),
	}, err
}

// Request is what the settings ask of the agent for a task, or for any task if t is nil.
func Request(root string, c config.Config, t *backlog.Task) (*agent.Agent, agent.Request, error) {
	if t == nil {
		t = &backlog.Task{}
	}
	name := cmp.Or(t.Agent, c.Agent)
	r := agent.Request{
		Model: t.Model, MaxTurns: c.SessionMaxTurns, Checks: slices.Concat(c.Checks, t.Checks),
		Bypass: c.DangerouslyBypassPermissions, Sandboxed: c.Sandboxed() || os.Getenv("AUTOBUILD_SANDBOX") == "1",
		PermissionMode: c.PermissionMode, AllowedTools: c.AllowedTools,
	}
	if name == c.Agent { // these settings were written for that agent
		r.Program, r.Model, r.Provider = c.AgentCmd, cmp.Or(t.Model, c.Model), c.Provider
	}
	switch name {
	case "claude":
		r.Program = cmp.Or(r.Program, c.ClaudeCmd)
	case "command":
		r.Program = c.AgentCmd
	}
	if program, _, _ := strings.Cut(r.Program, " "); name != "command" && strings.Contains(program, "/") && !strings.ContainsAny(program[:1], `/~"'`) {
		r.Program = text.Quote(root) + "/" + r.Program // a relative path starts at the top of the checkout
	}
	a, err := agent.Get(name)
	return a, r, err
}
