package main

import (
	"context"
	"os"
	"os/signal"

	"autobuild/internal/request"
	"autobuild/internal/ui"
	"autobuild/internal/ui/live"
	"autobuild/internal/workspace"
)

// requestWork starts or resumes a plan or a do.
type requestWork func(*workspace.Project, request.Options) (*request.Summary, error)

// runRequest works on a plan or a do in this process, with its signals and its log, and exits as its summary says.
func (a *app) runRequest(asJSON bool, work requestWork) error {
	if err := refuseInSession(); err != nil {
		return err
	}
	p, err := a.openRepo(a.ctx)
	if err != nil {
		return err
	}
	signals := runSignals()
	defer signal.Stop(signals)
	o := request.Options{Settings: a.Set, Events: a.log(asJSON), Signals: signals}
	if !asJSON && live.Possible(a.ui) {
		o.View = a.liveView
	}
	if !asJSON && ui.IsTerminal(a.ui.In) && ui.IsTerminal(os.Stderr) {
		o.Ask = func(ctx context.Context, q request.Question) string { return a.ui.Ask(ctx, q.Task, q.Text) }
	}
	summary, err := work(p, o)
	if err != nil {
		return err
	}
	if asJSON {
		a.ui.Line(struct {
			Event string `json:"event"`
			*request.Summary
		}{"summary", summary})
	} else {
		a.ui.Request(summary, p.Config.TasksDir)
	}
	return exitCode(summary.ExitCode)
}
