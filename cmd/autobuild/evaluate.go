package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"autobuild/internal/eval"
	"autobuild/internal/request"
	"autobuild/internal/scheduler"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
)

// limitFlag is embedded by the commands that have sessions scored.
type limitFlag struct {
	Limit int `default:"20" placeholder:"N" help:"Score at most this many sessions, the newest first."`
}

// evaluation judges or tunes, and says whether it got through all the cases.
type evaluation func(context.Context, *eval.Evaluator, []*eval.Case) (finished bool, err error)

// evaluate hands work the past sessions that were asked for, under a context that signals end.
func (a *app) evaluate(kind string, names []string, limit int, work evaluation) error {
	if kind != "" && !slices.Contains(eval.Kinds(), kind) {
		choices := strings.Join(eval.Kinds(), ", ")
		return workspace.Refuse("%q is no kind of session that is judged; choose from %s", kind, choices)
	}
	if limit < 1 {
		return workspace.Refuse("--limit must be at least 1")
	}
	a.namedTask = "" // the names may be of several runs
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	all, err := a.cases(p)
	if err != nil {
		return err
	}
	cases, err := eval.Pick(all, kind, names)
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(a.ctx, runSignals())
	finished, err := work(ctx, &eval.Evaluator{Project: p, Events: a.ui.Log, Transcript: ui.Transcript}, cases)
	interrupted := stop()
	if err != nil || finished {
		return err
	}
	return cmp.Or(interrupted, error(exitCode(scheduler.ExitWorkLeft)))
}

// cases finds the sessions of the run that --run names, or else those of the backlog and of every run.
func (a *app) cases(p *workspace.Project) ([]*eval.Case, error) {
	if p.Request != "" {
		return a.requestCases(p)
	}
	runs, err := request.All(a.ctx, p.Store)
	if err != nil {
		return nil, err
	}
	projects := []*workspace.Project{p}
	for _, r := range runs {
		if r.Kind != request.KindDo {
			continue
		}
		ofRun := &workspace.Project{Store: p.Store, Owner: p.Owner}
		if err := request.Select(a.ctx, ofRun, r.ID, a.Set); err != nil {
			return nil, err
		}
		projects = append(projects, ofRun)
	}
	return eval.Collect(a.ctx, projects...)
}

// requestCases finds the sessions of the project's request.
func (a *app) requestCases(p *workspace.Project) ([]*eval.Case, error) {
	all, err := eval.Collect(a.ctx, p)
	if err != nil {
		return nil, err
	}
	var cases []*eval.Case
	for _, c := range all {
		if !request.OwnsLog(p.Request, c.Session) {
			continue
		}
		owner, err := request.OwnerOf(p.Store, c.Task)
		if err != nil {
			return nil, err
		}
		if c.Task == "" || owner == p.Request {
			cases = append(cases, c)
		}
	}
	return cases, nil
}
