package main

import (
	"io"
	"os"

	"golang.org/x/term"

	"autobuild/backlog"
	"autobuild/backlog/edit"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

type addCmd struct {
	Title     string   `arg:"" help:"What the task is. Its body is read from standard input, unless that is a terminal."`
	DependsOn []string `placeholder:"ID" help:"Tasks that must be done first."`
	Priority  string   `placeholder:"N" help:"A number (lower runs first), or high, medium or low."`
	NoCommit  bool     `help:"Write the file, and leave committing to you."`
	jsonFlag
}

func (*addCmd) Help() string {
	return "Examples:\n\n  autobuild add \"Add a /healthz endpoint\"\n  autobuild add \"Cache quotes\" --depends-on task-003 < notes.md"
}

func (c *addCmd) Run(a *app) error {
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	r := edit.Request{Title: c.Title, Priority: c.Priority, DependsOn: c.DependsOn, Commit: !c.NoCommit}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		if r.Body, err = io.ReadAll(io.LimitReader(a.ui.In, backlog.MaxTaskBytes+1)); err != nil {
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
	if branch != base {
		a.ui.Warn(base + " is not checked out, and a run sees the task only once it is there")
	} else if r.Commit && p.RemoteURL != "" {
		a.ui.Warn("a run sees the task only once it is pushed; type: git push " + text.Quote(p.Config.Remote) + " " + text.Quote(base))
	}
	switch {
	case c.JSON:
		return a.ui.JSON(map[string]any{"version": workspace.JSONVersion, "id": t.ID, "path": t.Path, "committed": r.Commit})
	case r.Commit:
		a.ui.Say("%s: committed %s", t.ID, t.Path)
	default:
		a.ui.Say("%s: wrote %s; a run sees it once it is committed", t.ID, t.Path)
	}
	return nil
}
