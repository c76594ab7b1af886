package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"autobuild/internal/event"
	"autobuild/internal/request"
	"autobuild/internal/ui"
	"autobuild/internal/ui/live"
	"autobuild/internal/workspace"
)

type doCmd struct {
	Prompt string `arg:"" help:"What you want. With -, it is read from stdin."`
	NoPush bool   `help:"Stop at the local branch, with no push and no pull request."`
	NoPlan bool   `help:"Make the prompt one task, with no planning."`
	From   string `placeholder:"BRANCH" help:"Start from this branch, and not the one that is checked out."`
	Onto   string `placeholder:"BRANCH" help:"Add commits to this branch of the remote, such as an open pull request's."`
	ID     string `placeholder:"ID" help:"Name the run. If it exists with this prompt, it is resumed."`
	Title  string `placeholder:"TEXT" help:"The pull request's title."`
	Body   string `placeholder:"TEXT" help:"Start the pull request's text with this, such as: Closes #12"`
	jsonFlag
}

func (*doCmd) Help() string {
	return "It needs no init, and leaves your checkout and your backlog alone.\n\n" +
		"Examples:\n\n  autobuild do \"Add export to CSV and to JSON\"\n  autobuild do --no-push --set run_budget_usd=15 - < request.md"
}

func (c *doCmd) Run(a *app) (err error) {
	q := request.Request{ID: c.ID, Prompt: c.Prompt, From: c.From, Onto: c.Onto, NoPlan: c.NoPlan, NoPush: c.NoPush, Title: c.Title, Body: c.Body}
	if q.Prompt == "-" {
		if q.Prompt, err = readPrompt("-", a.ui.In); err != nil {
			return workspace.Refuse("%w", err)
		}
	}
	return a.request(c.JSON, func(p *workspace.Project, o request.Options) (*request.Summary, error) {
		return request.Start(a.ctx, p, q, o)
	})
}

// request works on a plan or a do in this process, with its signals and its log, and exits as its summary says.
func (a *app) request(asJSON bool, work func(*workspace.Project, request.Options) (*request.Summary, error)) (err error) {
	if err := refuseInSession(); err != nil {
		return err
	}
	if a.opened, err = workspace.OpenRepo(a.ctx, "."); err != nil {
		return err
	}
	signals := interrupts()
	defer signal.Stop(signals)
	o := request.Options{Settings: a.Set, Events: a.ui.Log, Signals: signals}
	switch {
	case asJSON:
		o.Events = a.ui.LogJSON
	case live.Possible(a.ui):
		o.View = func(p *workspace.Project) (event.Sink, func()) {
			view := live.ForRun(a.ctx, a.ui, p, func() { _ = syscall.Kill(os.Getpid(), syscall.SIGINT) })
			return view.Event, view.Close
		}
	}
	if !asJSON && ui.IsTerminal(a.ui.In) && ui.IsTerminal(os.Stderr) {
		o.Ask = func(ctx context.Context, q request.Question) string { return a.ui.Ask(ctx, q.Task, q.Text) }
	}
	summary, err := work(a.opened, o)
	if err != nil {
		return err
	}
	if asJSON {
		a.ui.Line(struct {
			Event string `json:"event"`
			*request.Summary
		}{"summary", summary})
	} else {
		a.ui.Request(summary, a.opened.Config.TasksDir)
	}
	return exitCode(summary.ExitCode)
}
