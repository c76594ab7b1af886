package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"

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

type judgeCmd struct {
	ID   []string `arg:"" optional:"" help:"Only the sessions of these tasks, or the sessions with these names."`
	Kind string   `placeholder:"KIND" help:"Only sessions of this kind: task, verifier, classify, planner, validate or review."`
	limitFlag
	DryRun bool `help:"List the sessions, with the scores that they have already, and spend nothing."`
	jsonFlag
}

func (*judgeCmd) Help() string {
	return "A model reads each session's log, and scores whether it followed the contract, made claims that match the evidence, " +
		"and stayed in scope. The scores are model-labelled. It spends up to judge_budget_usd, and never pays twice for a score.\n\n" +
		"Examples:\n\n  autobuild judge\n  autobuild judge --kind verifier --limit 5"
}

func (c *judgeCmd) Run(a *app) error {
	return a.study(c.Kind, c.ID, c.Limit, func(ctx context.Context, d *eval.Evaluator, cases []*eval.Case) (bool, error) {
		j, err := d.Judge(ctx, cases, c.Limit, c.DryRun)
		if err != nil {
			return false, err
		}
		if c.JSON {
			err = a.ui.JSON(j)
		} else {
			a.ui.Judgement(j, a.RunID)
		}
		return c.DryRun || j.Whole(), err
	})
}

// study hands work the past sessions that were asked for, under a context that signals end. work says whether it finished.
func (a *app) study(kind string, names []string, limit int, work func(context.Context, *eval.Evaluator, []*eval.Case) (bool, error)) error {
	if kind != "" && !slices.Contains(eval.Kinds(), kind) {
		return workspace.Refuse("%q is no kind of session that is judged; choose from %s", kind, strings.Join(eval.Kinds(), ", "))
	} else if limit < 1 {
		return workspace.Refuse("--limit must be at least 1")
	}
	a.namedTask = "" // the names may be of several runs
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	cases, err := a.cases(p)
	if err == nil {
		cases, err = eval.Pick(cases, kind, names)
	}
	if err != nil {
		return err
	}
	signals, caught := interrupts(), make(chan os.Signal, 1)
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancel(a.ctx)
	defer cancel()
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case s := <-signals:
			caught <- s
			cancel()
		case <-ctx.Done():
		}
	})
	whole, err := work(ctx, &eval.Evaluator{Project: p, Events: a.ui.Log, Transcript: ui.Transcript}, cases)
	cancel()
	switch watcher.Wait(); {
	case err != nil || whole:
		return err
	case len(caught) > 0:
		return exitCode(128 + int((<-caught).(syscall.Signal)))
	}
	return exitCode(scheduler.ExitWorkLeft)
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
		if its := (&workspace.Project{Store: p.Store, Owner: p.Owner}); r.Kind == request.KindDo {
			if err := request.Select(a.ctx, its, r.ID, a.Set); err != nil {
				return nil, err
			}
			projects = append(projects, its)
		}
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
		if !strings.HasPrefix(c.Session, p.Request+"-") {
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
