package session

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/internal/config"
	"autobuild/internal/text"
	"autobuild/session/agent"
)

// NewJob is the agent and the limits that the settings give a task, or any prompt if t is nil.
func NewJob(root string, c config.Config, t *backlog.Task) (Job, error) {
	seconds := func(n int) time.Duration { return time.Duration(n) * time.Second }
	if t != nil {
		c.TaskTimeoutSeconds = cmp.Or(t.TimeoutSeconds, c.TaskTimeoutSeconds)
	}
	a, request, err := Request(root, c, t)
	return Job{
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
