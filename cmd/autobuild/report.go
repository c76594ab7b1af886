package main

import (
	"io"

	"autobuild/internal/request"
	"autobuild/internal/status/report"
	"autobuild/internal/status/report/page"
	"autobuild/internal/workspace"
)

type reportCmd struct {
	Format string `enum:"text,markdown,html" default:"text" help:"${report_format}"`
	All    bool   `help:"Cover all work so far, not only the latest run that started a session."`
	jsonFlag
}

func (*reportCmd) Help() string { return "Example:\n\n  autobuild report --format html > report.html" }

func (c *reportCmd) Run(a *app) error {
	if c.JSON && c.Format != "text" {
		return workspace.Refuse("--json and --format %s cannot be used together", c.Format)
	}
	p, err := a.project()
	if err != nil {
		return err
	}
	r, err := report.Build(a.ctx, p, c.All || p.Request != "")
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
