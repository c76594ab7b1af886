package main

import (
	"errors"
	"os"

	"autobuild/internal/doctor"
	"autobuild/internal/scheduler"
	"autobuild/internal/text"
	"autobuild/scaffold/demo"
	"autobuild/session/agent"
)

type demoCmd struct {
	Dir   string `arg:"" optional:"" help:"A new or empty folder for the repository. By default a temporary one."`
	Agent string `default:"replay" placeholder:"NAME" help:"${demo_agent}"`
}

func (*demoCmd) Help() string {
	return "The example is a Go program if you have Go 1.22 or later, and else a shell program. " +
		"It ends in a review of the work.\n\n" +
		"Example:\n\n  autobuild demo /tmp/quotes"
}

func (c *demoCmd) Run(a *app) error {
	if err := refuseInSession(); err != nil {
		return err
	}
	example := demo.Choose(a.ctx)
	dir, err := example.Create(a.ctx, c.Dir, c.Agent)
	if err != nil {
		return err
	}
	a.ui.Say("The demo builds %s from six tasks, in %s", example.Builds, dir)
	if c.Agent == agent.Replay {
		a.ui.Say("No model is involved: the replay agent applies prepared patches. The scheduling, the checks\n" +
			"and the merges are real. One task fails its checks, and another deletes a test that it broke.\n" +
			"Both are caught and repaired.\n")
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}
	p, err := a.project()
	if err != nil {
		return err
	}
	defer a.ui.Say("The repository is yours to look at: cd %s && autobuild review --all", text.Quote(dir))
	ending := a.runBacklog(p, scheduler.Options{}, doctor.Options{}, false)
	code, ended := errors.AsType[exitCode](ending)
	if !ended || code > exitSignalled {
		return ending
	}
	a.ui.Say("\nThe demo ends as a morning begins, with: autobuild review\n")
	if err := a.review(p); err != nil {
		return err
	}
	if c.Agent == agent.Replay {
		a.ui.Say("\nAmending needs a model, and the replay agent has none. Try it with:\n" +
			"autobuild demo --agent claude")
	}
	return ending
}
