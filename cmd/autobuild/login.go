package main

import (
	"os"

	"autobuild/internal/proc"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
	"autobuild/session"
	"autobuild/session/sandbox"
)

type loginCmd struct {
	Agent string `short:"a" placeholder:"AGENT" help:"${login_agent}"`
	Fresh bool   `help:"Forget the kept login first."`
}

func (*loginCmd) Help() string {
	return `The kept login wins over your own, in every sandbox.

Example:

  autobuild login --agent codex`
}

func (c *loginCmd) Run(a *app) error {
	root, settings, err := a.settings()
	if err != nil {
		return err
	}
	settings.Sandbox, err = sandbox.ChooseFor(a.ctx, settings.Config, c.Agent)
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	box := sandbox.Sandbox{Config: settings.Config, Root: root}
	if !box.On() {
		return workspace.Refuse("there is no sandbox, so sessions use the agent's own login; " +
			"set sandbox: auto first, on a machine that has one")
	}
	adapter, request, err := session.Request(root, settings.Config, session.Choice{Agent: c.Agent})
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	program, err := adapter.Argv(request.Program, os.Environ())
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	if err := box.Build(a.ctx, adapter.Name, false, a.ui.Err); err != nil {
		return workspace.Refuse("%w", err)
	}
	cmd := proc.Cmd{
		Argv:        program,
		Stdin:       a.ui.In,
		Stdout:      a.ui.Out,
		Stderr:      a.ui.Err,
		Interactive: ui.IsTerminal(a.ui.In),
	}
	ctx, stop := untilSignal(a.ctx, interrupts())
	err = box.Login(ctx, adapter.Name, cmd, c.Fresh)
	if interrupted := stop(); interrupted != nil {
		return interrupted
	}
	if err != nil {
		return err
	}
	a.ui.Say("The login is kept. Sandboxes now use it for %s, and not your own.", adapter.Name)
	return nil
}
