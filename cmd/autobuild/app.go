package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"autobuild/internal/config"

	"github.com/alecthomas/kong"

	"autobuild/internal/status"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
)

// app is the flags that every command takes, and what commands open with them.
type app struct {
	Dir         string           `short:"C" name:"directory" placeholder:"DIR" help:"Act as if started in DIR."`
	Set         []string         `placeholder:"KEY=VALUE" sep:"none" help:"Override a setting for this command."`
	RunID       string           `name:"run" placeholder:"ID" help:"${run_id}"`
	ShowVersion kong.VersionFlag `name:"version" hidden:""`

	ctx       context.Context
	ui        *ui.UI
	opened    *workspace.Project
	ofBacklog string // the run of the backlog that --run names. RunID is then empty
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

// openRepo opens the repository, without its settings. The app closes it.
func (a *app) openRepo(ctx context.Context) (*workspace.Project, error) {
	p, err := workspace.OpenRepo(ctx, ".")
	a.opened = p
	return p, err
}

// project opens the repository, and prints the warnings about its settings.
func (a *app) project() (*workspace.Project, error) {
	p, err := a.openRepo(a.ctx)
	if err != nil {
		return nil, err
	}
	if err := a.configure(p); err != nil {
		return nil, err
	}
	for _, warning := range p.Warnings {
		a.ui.Warn(warning)
	}
	return p, nil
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
		return workspace.Refuse("this is an autobuild session (AUTOBUILD_IN_SESSION=1), " +
			"and a session cannot start or change a nested run")
	}
	return nil
}

// settings reads those that apply here, for a command that needs no repository. root is the top of the checkout.
func (a *app) settings() (root string, settings *config.Loaded, err error) {
	dir, err := filepath.Abs(".")
	if err != nil {
		return "", nil, err
	}
	return workspace.SettingsFor(a.ctx, dir, a.Set)
}

// task opens the repository to change one committed task.
func (a *app) task(name string) (*workspace.Project, status.Row, error) {
	p, _, rows, err := a.tasks([]string{name})
	if err != nil {
		return nil, status.Row{}, err
	}
	return p, rows[0], nil
}

// tasks is task for several. It gives each once, and refuses them all if one is unknown.
func (a *app) tasks(names []string) (p *workspace.Project, s *status.Overview, rows []status.Row, err error) {
	p, err = a.projectToChange()
	if err != nil {
		return nil, nil, nil, err
	}
	s, err = status.Read(a.ctx, p, false)
	if err != nil {
		return nil, nil, nil, err
	}
	found, err := s.Snapshot.Find(names...)
	for n, i := range found {
		if !slices.Contains(found[:n], i) {
			rows = append(rows, s.Tasks[i])
		}
	}
	return p, s, rows, err
}

// detail opens the repository to look at one task, which need not be committed.
func (a *app) detail(name string) (*workspace.Project, *status.Detail, error) {
	p, err := a.project()
	if err != nil {
		return nil, nil, err
	}
	overview, err := status.Read(a.ctx, p, true)
	if err != nil {
		return nil, nil, err
	}
	row, err := overview.Row(name)
	if err != nil {
		return nil, nil, err
	}
	detail, err := status.ReadDetail(a.ctx, p, row)
	return p, detail, err
}

// printJSON prints an object with these fields, and the version of the format.
func (a *app) printJSON(fields map[string]any) error {
	fields["version"] = workspace.JSONVersion
	return a.ui.JSON(fields)
}

// sayNext tells a person who has just changed a task what will act on it.
func (a *app) sayNext(p *workspace.Project) {
	if p.Supervisor(p.Config.BaseBranch).Held() {
		a.ui.Say("The run that is going will pick it up.")
	} else {
		a.ui.Say("Next: %s", p.CarryOn())
	}
}
