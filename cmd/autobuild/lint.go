package main

import (
	"autobuild/internal/text"
)

type lintCmd struct{ jsonFlag }

func (*lintCmd) Help() string { return "Example:\n\n  autobuild lint" }

func (c *lintCmd) Run(a *app) error {
	p, err := a.openRepo(a.ctx)
	if err != nil {
		return err
	}
	report := p.Lint(a.ctx, a.Set)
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
