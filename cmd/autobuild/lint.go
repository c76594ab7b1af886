package main

import (
	"autobuild/backlog"
	"autobuild/internal/text"
	"autobuild/scaffold"
)

type lintCmd struct{ jsonFlag }

func (*lintCmd) Help() string { return "Example:\n\n  autobuild lint" }

func (c *lintCmd) Run(a *app) error {
	p, err := a.openRepo(a.ctx)
	if err != nil {
		return err
	}
	report := p.Lint(a.ctx, a.Set)
	goal, unreadable := readText(p.Path("GOAL.md"), nil) // a project need not have one
	if unreadable == nil && scaffold.BlankGoal(goal) {
		report.Add(backlog.Problem{
			Path:    "GOAL.md",
			Message: "it is empty or still the template, so sessions learn nothing from it",
			Fix:     "say there what you are building, or delete it",
			Warning: true,
		})
	}
	if c.JSON {
		err = a.ui.JSON(report)
	} else {
		a.ui.Problems(report.Problems)
		a.ui.Say("%s: %s, %s", text.Count(report.Tasks, "task"),
			text.Count(report.Errors, "error"), text.Count(report.Warnings, "warning"))
	}
	if report.Errors > 0 {
		return exitCode(exitRefused)
	}
	return err
}
