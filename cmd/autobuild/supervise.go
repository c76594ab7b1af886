package main

import (
	"context"
	"errors"
	"os/signal"

	"autobuild/internal/doctor"
	"autobuild/internal/event"
	"autobuild/internal/scheduler"
	"autobuild/internal/ui/live"
	"autobuild/internal/workspace"
)

// runBacklog supervises, prints the summary, and exits as the summary says.
func (a *app) runBacklog(p *workspace.Project, o scheduler.Options, preflight doctor.Options, asJSON bool) error {
	summary, err := a.supervise(p, o, preflight, asJSON)
	if interrupted, ok := errors.AsType[scheduler.Interrupted](err); ok {
		a.ui.Say("The rehearsal was interrupted, and nothing was started. Carry on with: %s", p.CarryOn())
		return exitCode(128 + interrupted.Signal)
	}
	if err != nil {
		return err
	}
	if asJSON {
		a.ui.Line(struct {
			Event string `json:"event"`
			*scheduler.Summary
		}{"summary", summary})
	} else {
		a.ui.Summary(summary)
	}
	return exitCode(summary.ExitCode)
}

// supervise runs the scheduler in this process, with its signals and its log.
func (a *app) supervise(
	p *workspace.Project, o scheduler.Options, preflight doctor.Options, asJSON bool,
) (*scheduler.Summary, error) {
	signals := runSignals()
	defer signal.Stop(signals)
	o.Signals = signals
	o.Events = a.log(asJSON)
	if !asJSON && !o.ReapOnly && live.Possible(a.ui) {
		events, closeView := a.liveView(p)
		defer closeView()
		o.Events = events
	}
	o.Preflight = func(ctx context.Context, resuming bool) error {
		preflight.AllowDirty = preflight.AllowDirty || resuming
		preflight.Tasks = o.Only
		return doctor.Preflight(ctx, p, preflight, a.ui.Warn)
	}
	return scheduler.Run(a.ctx, p, o)
}

// log prints each event as a line.
func (a *app) log(asJSON bool) event.Sink {
	if asJSON {
		return a.ui.LogJSON
	}
	return a.ui.Log
}

// liveView shows a run on the terminal, in place of the log.
func (a *app) liveView(p *workspace.Project) (events event.Sink, closeView func()) {
	view := live.ForRun(a.ctx, a.ui, p, interruptSelf)
	return view.Event, view.Close
}
