package doctor

import (
	"context"

	"autobuild/session"
	"autobuild/session/agent"
)

// permissions checks what keeps an agent from doing harm: its own permission checks, or a sandbox.
func (e *exam) permissions(context.Context) {
	const fix = "set sandbox: auto, set AUTOBUILD_SANDBOX=1 if this machine is itself disposable, " +
		"or set dangerously_bypass_permissions: false"
	c := e.p.Config
	if e.NoSessions || c.Agent == agent.Replay {
		return
	}
	_, request, _ := session.Request(e.p.Repo.Dir, c, session.Choice{}) // the check of the agent reports an error
	refuser := e.agentThatRefusesRoot()
	switch {
	case !request.Bypass:
		e.pass("the agent's own permission checks are on (%s)", c.PermissionMode)
	case e.noSandbox != nil: // the sandbox's own check says that
	case request.Sandboxed:
		e.pass("the agent acts without asking, inside a sandbox")
	case c.RequireSandboxForBypass:
		e.fail("require_sandbox_for_bypass is on, and there is no sandbox").
			suggest(fix)
	case e.root && refuser != nil:
		e.warn("you are root and there is no sandbox: %s refuses to bypass permissions there", refuser.Title).
			suggest(fix)
	case !e.Quick:
		e.warn("the agent acts without asking and without a sandbox, so it can do whatever you can").
			suggest("set sandbox: auto; see docs/guides/security.md")
	}
}

// agentThatRefusesRoot is nil if none of the agents in use does.
func (e *exam) agentThatRefusesRoot() *agent.Agent {
	for _, use := range e.agentsInUse() {
		if a, err := agent.Get(use.choice.Agent); err == nil && a.RefusesRoot {
			return a
		}
	}
	return nil
}
