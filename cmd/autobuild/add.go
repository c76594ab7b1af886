package main

import (
	"io"
	"os"

	"golang.org/x/term"

	"autobuild/backlog"
	"autobuild/backlog/edit"
	"autobuild/integrate"
)

type addCmd struct {
	Title     string   `arg:"" help:"${add_title}"`
	DependsOn []string `placeholder:"ID" help:"Tasks that must be done first."`
	Priority  string   `placeholder:"N" help:"A number (lower runs first), or high, medium or low."`
	NoCommit  bool     `help:"Write the file, and leave committing to you."`
	jsonFlag
}

func (*addCmd) Help() string {
	return `Examples:

  autobuild add "Add a /healthz endpoint"
  autobuild add "Cache quotes" --depends-on task-003 < notes.md`
}

func (c *addCmd) Run(a *app) error {
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	r := edit.Request{Title: c.Title, Priority: c.Priority, DependsOn: c.DependsOn, Commit: !c.NoCommit}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		r.Body, err = io.ReadAll(io.LimitReader(a.ui.In, backlog.MaxTaskBytes+1))
		if err != nil {
			return err
		}
	}
	branch, err := p.Repo.CurrentBranch(a.ctx)
	if err != nil {
		return err
	}
	t, err := edit.Add(a.ctx, p, r)
	if err != nil {
		return err
	}
	base := p.Config.BaseBranch
	switch {
	case branch != base:
		a.ui.Warn(base + " is not checked out, and a run sees the task only once it is there")
	case r.Commit && p.RemoteURL != "":
		a.ui.Warn("a run sees the task only once it is pushed; type: " + integrate.PushCommand(a.ctx, p))
	}
	switch {
	case c.JSON:
		return a.printJSON(map[string]any{"id": t.ID, "path": t.Path, "committed": r.Commit})
	case r.Commit:
		a.ui.Say("%s: committed %s", t.ID, t.Path)
	default:
		a.ui.Say("%s: wrote %s; a run sees it once it is committed", t.ID, t.Path)
	}
	return nil
}
