package main

import (
	"context"
	"os"

	"github.com/alecthomas/kong"

	"autobuild/internal/status"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
)

// app is the flags that every command takes, and what commands open with them.
type app struct {
	Dir         string           `short:"C" name:"directory" placeholder:"DIR" help:"Act as if started in DIR."`
	Set         []string         `placeholder:"KEY=VALUE" sep:"none" help:"Override a setting for this command."`
	RunID       string           `name:"run" placeholder:"ID" help:"Act on this run of plan or do, and not on the backlog."`
	ShowVersion kong.VersionFlag `name:"version" hidden:""`

	ctx       context.Context
	ui        *ui.UI
	opened    *workspace.Project
	namedTask string // on the command line
	command   string // that was typed
	startedIn string // before -C
}

// jsonFlag is embedded by the commands that report.
type jsonFlag struct {
	JSON bool `help:"Print JSON."`
}

func (a *app) close() {
	if a.opened != nil {
		a.opened.Close()
	}
}

// project opens the repository, and prints the warnings about its settings.
func (a *app) project() (p *workspace.Project, err error) {
	if a.opened, err = workspace.OpenRepo(a.ctx, "."); err != nil {
		return nil, err
	}
	if err := a.configure(a.opened); err != nil {
		return nil, err
	}
	for _, warning := range a.opened.Warnings {
		a.ui.Warn(warning)
	}
	return a.opened, nil
}

// projectToChange is project for a command that a session must not use.
func (a *app) projectToChange() (*workspace.Project, error) {
	if err := refuseInSession(); err != nil {
		return nil, err
	}
	return a.project()
}

func refuseInSession() error {
	if os.Getenv("AUTOBUILD_IN_SESSION") == "1" {
		return workspace.Refuse("this is an autobuild session (AUTOBUILD_IN_SESSION=1), and a session cannot start or change a nested run")
	}
	return nil
}

// task opens the repository to steer one committed task.
func (a *app) task(name string) (p *workspace.Project, overview *status.Overview, row status.Row, err error) {
	if p, err = a.projectToChange(); err == nil {
		overview, err = status.Read(a.ctx, p, false)
	}
	if err == nil {
		row, err = overview.Row(name)
	}
	return p, overview, row, err
}

// sayNext tells a person who has just steered what will act on it.
func (a *app) sayNext(p *workspace.Project) {
	if p.Supervisor(p.Config.BaseBranch).Held() {
		a.ui.Say("The run that is going will pick it up.")
	} else {
		a.ui.Say("Next: %s", p.CarryOn())
	}
}
