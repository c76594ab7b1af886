package main

import (
	"io"
	"time"

	"autobuild/internal/request"
	"autobuild/internal/status/report"
	"autobuild/internal/status/report/page"
	"autobuild/internal/workspace"
)

type reportCmd struct {
	Format string  `enum:"text,markdown,html" default:"text" help:"${report_format}"`
	Since  *string `placeholder:"TIME" help:"Cover the time since then: 12h, 2d, 22:00, yesterday, or a date."`
	All    bool    `help:"Cover all work so far."`
	jsonFlag
}

func (*reportCmd) Help() string {
	return "It covers the work that you have not read, what has happened since your last review, and every open " +
		"task. --run ID covers one run, and --run latest the latest that started a session." + `

Examples:

  autobuild report --since 22:00
  autobuild report --format html > report.html`
}

func (c *reportCmd) Run(a *app) error {
	if c.JSON && c.Format != "text" {
		return workspace.Refuse("--json and --format %s cannot be used together", c.Format)
	}
	p, err := a.project()
	if err != nil {
		return err
	}
	scope, err := c.scope(a)
	if err != nil {
		return err
	}
	r, err := report.Build(a.ctx, p, scope)
	if err != nil {
		return err
	}
	if p.Request != "" {
		run, err := request.Describe(a.ctx, p.Store, p.Request)
		if err != nil {
			return err
		}
		r.Totals.Include(run.Planning, run.Validation)
	}
	switch {
	case c.JSON:
		return a.ui.JSON(r)
	case c.Format == "html":
		return a.ui.Masked(func(w io.Writer) error { return page.Write(w, r, p.Repo) })
	case c.Format == "markdown":
		a.ui.Say("%s", r.Markdown())
	default:
		a.ui.Report(r)
	}
	return nil
}

// scope is the period that the flags ask for. The report of a `do` covers all of it.
func (c *reportCmd) scope(a *app) (scope report.Scope, err error) {
	switch {
	case c.Since != nil && c.All:
		err = workspace.Refuse("--since and --all cannot be used together")
	case c.Since != nil && a.ofBacklog+a.RunID != "":
		err = workspace.Refuse("--since and --run cannot be used together")
	case c.All && a.ofBacklog != "":
		err = workspace.Refuse("--all and --run cannot be used together")
	case c.Since != nil:
		scope.Since, err = report.ParseSince(*c.Since, time.Now())
		scope.Since = scope.Since.UTC()
	case a.ofBacklog != "":
		scope.Run = a.ofBacklog
	case !c.All && a.RunID == "":
		scope.Unread = true
	}
	return scope, err
}
