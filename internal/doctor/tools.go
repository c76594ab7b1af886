package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/internal/config"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/reaper/verifier"
	"autobuild/session"
	"autobuild/session/agent"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// agents checks the configured agent, and each other that an open task asks for.
func (e *exam) agents(ctx context.Context) {
	if e.NoSessions {
		return
	}
	e.agent(ctx, session.Choice{}, "")
	seen := []string{"", e.p.Config.Agent}
	for _, t := range e.base.Tasks {
		if t.Status == backlog.Todo && !slices.Contains(seen, t.Agent) {
			seen = append(seen, t.Agent)
			e.agent(ctx, session.NextChoice(e.p.Config, t), t.Path+": ")
		}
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
	switch {
	case err == nil && !a.CanAnswer():
		e.add(Fail, "set verifier_agent", "the agent %s cannot answer a question read-only", name)
	case name != c.Agent || e.NoSessions:
		e.agent(ctx, verifier.Choice(c), "")
	default:
		e.pass("%s judges each diff", name)
	}
}

func (e *exam) agent(ctx context.Context, choice session.Choice, where string) {
	c := e.p.Config
	a, request, err := session.Request(e.p.Repo.Dir, c, choice)
	if request.Env = worktree.Environ(); err == nil {
		_, err = a.Command(request)
	}
	if err != nil {
		e.add(Fail, "", "%s%v", where, err)
		return
	}
	if !a.ReportsCost && c.RunBudgetUSD+c.TaskBudgetUSD > 0 {
		e.add(Fail, "bound the run with max_iterations or run_budget_seconds instead", "%s%s reports no cost, so a budget in dollars cannot be kept", where, a.Name)
		return
	}
	if c.Sandboxed() {
		if e.DryRun {
			return
		}
		if found, err := Confined(ctx, e.p.Repo.Dir, c, choice); err == nil {
			e.add(Pass, "", "%s", found)
		} else if !errors.Is(err, sandbox.ErrCannotStart) { // the sandbox's own check says that
			e.add(Fail, "", "%s%s", where, text.Line(err.Error()))
		}
		return
	}
	probe := a.Probe
	if e.Quick {
		probe = a.ProbeLogin
	}
	switch status := probe(ctx, request.Program, request.Env); {
	case !status.Found:
		e.add(Fail, status.Fix, "%sthe agent %s was not found", where, a.Name)
	case status.LoginKnown && !status.LoggedIn && request.Provider == "":
		e.add(Fail, status.Fix, "%s%s is not logged in", where, a.Name)
	default:
		parts := slices.DeleteFunc([]string{strings.TrimSpace(a.Name + " " + status.Version), status.Login}, func(s string) bool { return s == "" })
		e.add(Pass, "", "%s", strings.Join(parts, "; "))
	}
}

func (e *exam) permissions(context.Context) {
	_, request, _ := session.Request(e.p.Repo.Dir, e.p.Config, session.Choice{})
	const fix = "set sandbox: bubblewrap, set AUTOBUILD_SANDBOX=1 if this machine is itself disposable, or set dangerously_bypass_permissions: false"
	refuser := e.agentThatRefusesRoot()
	switch c := e.p.Config; {
	case e.NoSessions || c.Agent == agent.Replay:
	case !request.Bypass:
		e.pass("the agent's own permission checks are on (%s)", c.PermissionMode)
	case request.Sandboxed:
		e.pass("the agent acts without asking, inside a sandbox")
	case c.RequireSandboxForBypass:
		e.add(Fail, fix, "require_sandbox_for_bypass is on, and there is no sandbox")
	case e.root && refuser != nil:
		e.add(Warn, fix, "you are root and there is no sandbox: %s refuses to bypass permissions there", refuser.Title)
	case !e.Quick:
		e.add(Warn, "see docs/guides/security.md", "the agent acts without asking and without a sandbox, so it can do whatever you can")
	}
}

// agentThatRefusesRoot looks among the configured agent and those that open tasks ask for. It is nil for none.
func (e *exam) agentThatRefusesRoot() *agent.Agent {
	names := []string{e.p.Config.Agent}
	for _, t := range e.base.Tasks {
		if t.Status == backlog.Todo && !slices.Contains(names, t.Agent) {
			names = append(names, t.Agent)
		}
	}
	for _, name := range names {
		if a, err := agent.Get(name); err == nil && a.RefusesRoot {
			return a
		}
	}
	return nil
}

func (e *exam) checks(ctx context.Context) {
	c := e.p.Config
	switch {
	case !c.VerifyChecks:
		e.add(Warn, "set verify_checks: true", "checks are turned off, so work lands untested")
		return
	case len(c.Checks) == 0:
		e.add(Warn, "list your test commands under checks in "+config.Path, "there are no checks, so work lands untested")
	}
	for i, command := range slices.Concat(c.Setup, c.Checks) {
		program := reaper.Program(command)
		if c.Fleet.On() || program == "" || command == config.SetupAuto || strings.Contains(program, "/") { // a file of the project's may be a task's to write
			continue
		}
		level := Fail
		if i > 0 && len(c.Setup) > 0 {
			level = Warn // setup may install it
		}
		e.findProgram(ctx, program, command, level)
	}
	e.pass("%s", strings.Join(c.Checks, "; "))
}

func (e *exam) forge(ctx context.Context) {
	if e.p.Config.Integration != config.ModePR {
		return
	}
	f, err := integrate.OpenForge(ctx, e.p)
	if err == nil && f == nil {
		e.add(Warn, "if it is GitHub or Gitea, set forge: github or forge: gitea", "the remote is no known forge, so branches are pushed and no pull request is opened")
		return
	}
	if err == nil {
		_, err = f.FindPR(ctx, "autobuild/doctor") // needs no more than the access that a run needs
	}
	if _, temporary := errors.AsType[*forge.TemporaryError](err); temporary {
		e.add(Warn, "", "%v", err)
	} else if err != nil && !errors.Is(err, forge.ErrNotFound) {
		e.add(Fail, "", "%v", err)
	}
	e.pass("logged in")
}
