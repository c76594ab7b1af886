package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/text"
	"autobuild/reaper/verifier"
	"autobuild/session"
	"autobuild/session/agent"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// agentUse is an agent that sessions will run.
type agentUse struct {
	choice session.Choice
	prefix string // starts a message about it: the file of the task that asks for it, if one does
}

// agentsInUse lists the configured agent, and each other that an open task asks for.
func (e *exam) agentsInUse() []agentUse {
	c := e.p.Config
	uses := []agentUse{{choice: session.Choice{}.Complete(c)}}
	seen := []string{"", c.Agent}
	for _, t := range e.base.Tasks {
		if t.Status == backlog.Todo && len(t.Problems) == 0 && !slices.Contains(seen, t.Agent) {
			seen = append(seen, t.Agent)
			uses = append(uses, agentUse{choice: session.NextChoice(c, t), prefix: t.Path + ": "})
		}
	}
	return uses
}

// agents checks each agent that sessions will run.
func (e *exam) agents(ctx context.Context) {
	if e.NoSessions {
		return
	}
	for _, use := range e.agentsInUse() {
		e.agent(ctx, use)
	}
}

// verifier checks the agent that verifies. It runs on this machine, also for reap and beside a fleet.
func (e *exam) verifier(ctx context.Context) {
	c := e.p.Config
	if !c.Verifier {
		return
	}
	name := cmp.Or(c.VerifierAgent, c.Agent)
	a, err := agent.Get(name)
	if e.failed(err) {
		return
	}
	checkedAlready := name == c.Agent && !e.NoSessions
	switch {
	case !a.CanAnswer():
		e.fail("the agent %s cannot answer a question read-only", name).
			suggest("set verifier_agent")
	case checkedAlready:
		e.pass("%s judges each diff", name)
	default:
		e.agent(ctx, agentUse{choice: verifier.Choice(c)})
	}
}

// agent checks that one agent can start as the settings ask, and is logged in.
func (e *exam) agent(ctx context.Context, use agentUse) {
	c := e.p.Config
	a, request, err := session.Request(e.p.Repo.Dir, c, use.choice)
	request.Env = worktree.Environ()
	if err == nil {
		_, err = a.Command(request)
	}
	hasDollarBudget := c.RunBudgetUSD > 0 || c.TaskBudgetUSD > 0
	switch {
	case err != nil:
		e.fail("%s%v", use.prefix, err)
	case hasDollarBudget && !a.ReportsCost:
		e.fail("%s%s reports no cost, so a budget in dollars cannot be kept", use.prefix, a.Name).
			suggest("bound the run with max_iterations or run_budget_seconds instead")
	case c.Sandboxed():
		e.agentInSandbox(ctx, use)
	default:
		e.agentOnHost(ctx, use, a, request)
	}
}

func (e *exam) agentInSandbox(ctx context.Context, use agentUse) {
	if e.DryRun {
		return
	}
	found, err := Confined(ctx, e.p.Repo.Dir, e.p.Config, use.choice)
	switch {
	case err == nil:
		e.pass("%s", found)
	case errors.Is(err, sandbox.ErrCannotStart): // the sandbox's own check says that
	default:
		e.fail("%s%s", use.prefix, text.Line(err.Error()))
	}
}

func (e *exam) agentOnHost(ctx context.Context, use agentUse, a *agent.Agent, request agent.Request) {
	probe := a.Probe
	if e.Quick {
		probe = a.ProbeLogin
	}
	status := probe(ctx, request.Program, request.Env)
	loggedOut := status.LoginKnown && !status.LoggedIn
	switch {
	case !status.Found:
		e.fail("%sthe agent %s was not found", use.prefix, a.Name).suggest(status.Fix)
	case loggedOut && request.Provider == "":
		e.fail("%s%s is not logged in", use.prefix, a.Name).suggest(status.Fix)
	default:
		e.pass("%s", describeAgent(a.Name, status.Version, status.Login))
	}
}

// describeAgent is "name version; login", less what is not known.
func describeAgent(name, version, login string) string {
	description := strings.TrimSpace(name + " " + version)
	if login == "" {
		return description
	}
	return description + "; " + login
}
