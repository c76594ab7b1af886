package main

import (
	"os"
	"path/filepath"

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
	return "The kept login wins over your own, in every sandbox.\n\nExample:\n\n  autobuild login --set sandbox=bubblewrap"
}

func (c *loginCmd) Run(a *app) error {
	dir, err := filepath.Abs(".")
	if err != nil {
		return err
	}
	root, settings, err := workspace.SettingsFor(a.ctx, dir, a.Set)
	if err != nil {
		return err
	}
	box := sandbox.Sandbox{Config: settings.Config, Root: root}
	if !box.On() {
		return workspace.Refuse("there is no sandbox, so sessions use the agent's own login; set sandbox to bubblewrap, podman or docker first")
	}
	adapter, request, err := session.Request(root, settings.Config, session.Choice{Agent: c.Agent})
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	program, err := adapter.Argv(request.Program, os.Environ())
	if err == nil {
		err = box.Build(a.ctx, adapter.Name, false, a.ui.Err)
	}
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	ctx, stop := untilSignal(a.ctx)
	cmd := proc.Cmd{Argv: program, Stdin: a.ui.In, Stdout: a.ui.Out, Stderr: a.ui.Err, Interactive: ui.IsTerminal(a.ui.In)}
	err = box.Login(ctx, adapter.Name, cmd, c.Fresh)
	if interrupted := stop(); interrupted != nil {
		return interrupted
	} else if err != nil {
		return err
	}
	a.ui.Say("The login is kept. Sandboxes now use it for %s, and not your own.", adapter.Name)
	return nil
}
