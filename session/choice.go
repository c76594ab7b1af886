package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/internal/config"
	"autobuild/internal/text"
	"autobuild/session/agent"
	"autobuild/session/sandbox"
)

// Choice is who does a session's work. What is left empty comes from the settings.
type Choice struct{ Agent, Model, Provider string }

// NextChoice is who does a task's next session.
func NextChoice(c config.Config, t *backlog.Task) Choice {
	return Choice{Agent: t.Agent, Model: t.Model}.Complete(c)
}

// Complete fills in from the settings what the choice leaves open.
func (choice Choice) Complete(c config.Config) Choice {
	choice.Agent = cmp.Or(choice.Agent, c.Agent)
	if choice.Agent == c.Agent { // these settings were written for that agent
		choice.Model = cmp.Or(choice.Model, c.Model)
		choice.Provider = cmp.Or(choice.Provider, c.Provider)
	}
	return choice
}

// NewJob is the agent and the limits that the settings give a session. root is the top of the checkout.
func NewJob(root string, c config.Config, choice Choice) (Job, error) {
	a, request, err := Request(root, c, choice)
	return Job{
		Agent:   a,
		Request: request,
		Timeout: seconds(c.TaskTimeoutSeconds),
		Stall:   seconds(c.StallTimeoutSeconds),
		Grace:   seconds(c.KillGraceSeconds),
	}, err
}

// NewTaskJob is NewJob for a task's next session, with the task's own checks and time limit.
func NewTaskJob(root string, c config.Config, t *backlog.Task) (Job, error) {
	c.TaskTimeoutSeconds = cmp.Or(t.TimeoutSeconds, c.TaskTimeoutSeconds)
	c.Checks = slices.Concat(c.Checks, t.Checks)
	return NewJob(root, c, NextChoice(c, t))
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

// Request is what the settings ask of the chosen agent.
func Request(root string, c config.Config, choice Choice) (*agent.Agent, agent.Request, error) {
	choice = choice.Complete(c)
	request := agent.Request{
		Program:        program(root, c, choice.Agent),
		Model:          choice.Model,
		Provider:       choice.Provider,
		MaxTurns:       c.SessionMaxTurns,
		Checks:         slices.Clone(c.Checks),
		Bypass:         c.DangerouslyBypassPermissions,
		Sandboxed:      c.Sandboxed() || sandbox.Disposable(),
		PermissionMode: c.PermissionMode,
		AllowedTools:   c.AllowedTools,
	}
	a, err := agent.Get(choice.Agent)
	if err == nil && c.Sandbox == config.ReplayOnly && a.Name != agent.Replay {
		err = fmt.Errorf("%s needs a sandbox, and with agent: replay none is chosen; "+
			"name one in the setting sandbox, or change the setting agent", a.Name)
	}
	return a, request, err
}

// program is the command that the settings give to start an agent, or "" for its usual one.
func program(root string, c config.Config, name string) string {
	if name == agent.Shell {
		return c.AgentCmd
	}
	var command string
	if name == c.Agent {
		command = c.AgentCmd
	}
	if name == "claude" {
		command = cmp.Or(command, c.ClaudeCmd)
	}
	first, _, _ := strings.Cut(command, " ")
	isRelative := strings.Contains(first, "/") && !strings.ContainsAny(first[:1], `/~"'`)
	if isRelative {
		return text.Quote(root) + "/" + command
	}
	return command
}
