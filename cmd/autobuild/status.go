package main

import (
	"os/signal"

	"autobuild/internal/request"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/ui/live"
	"autobuild/internal/workspace"
)

type statusCmd struct {
	Watch bool `short:"w" help:"Show the live view. In a pipe, print each change until nothing is running."`
	jsonFlag
}

func (*statusCmd) Help() string {
	return "Examples:\n\n  autobuild status --watch\n  autobuild status --json | jq .counts"
}

func (c *statusCmd) Run(a *app) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	if c.Watch {
		return c.watch(a, p)
	}
	overview, err := status.Read(a.ctx, p, true)
	if err != nil {
		return err
	}
	for _, problem := range overview.Snapshot.Problems() {
		if problem.Warning && problem.Line == 0 { // of files that no row stands for
			a.ui.Warn(problem.String())
		}
	}
	if err := overview.AddGrades(a.ctx, p); err != nil {
		return err
	}
	if c.JSON {
		return a.ui.JSON(overview)
	}
	if p.Request == "" || len(overview.Tasks) > 0 {
		a.ui.Status(overview)
	}
	a.mentionRequests(p, "status")
	if p.Request == "" {
		return nil
	}
	run, err := request.Describe(a.ctx, p.Store, p.Request)
	if err != nil {
		return err
	}
	a.ui.Standing(run)
	return nil
}

func (c *statusCmd) watch(a *app, p *workspace.Project) error {
	if c.JSON || !live.Possible(a.ui) {
		read := status.Follow(a.ctx, p)
		return a.ui.Watch(func() (*status.Overview, error) {
			overview, err := read()
			if err == nil {
				err = overview.AddGrades(a.ctx, p)
			}
			return overview, err
		}, c.JSON)
	}
	if err := refuseInSession(); err != nil { // its keys stop and retry tasks
		return err
	}
	ctx, stop := signal.NotifyContext(a.ctx, scheduler.Interrupts...)
	defer stop()
	return live.Watch(ctx, a.ui, p)
}
