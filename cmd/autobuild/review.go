package main

import (
	"errors"

	"autobuild/internal/git"
	"autobuild/internal/request"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
	"autobuild/internal/text"
	"autobuild/internal/ui/live"
	"autobuild/internal/ui/reader"
	"autobuild/internal/workspace"
)

type reviewCmd struct {
	IDs    []string `arg:"" optional:"" name:"id" help:"Only these tasks, read or not, with their whole diffs."`
	All    bool     `help:"Also the work that you have read."`
	Accept bool     `help:"Mark the named tasks as read, or with --all every task, and show nothing."`
	Plain  bool     `help:"Print the work, as in a pipe, and take no keys."`
	jsonFlag
}

func (*reviewCmd) Help() string {
	return "Examples:\n\n  autobuild review\n  autobuild review task-007 --plain\n" +
		"  autobuild review --json | jq '.items[] | {id, reasons}'\n  autobuild review --accept task-007 task-008"
}

func (c *reviewCmd) Run(a *app) error {
	if c.Accept && len(c.IDs) == 0 && !c.All {
		return workspace.Refuse("name the tasks to accept, or pass --all")
	}
	if c.All && len(c.IDs) > 0 {
		return workspace.Refuse("name tasks or pass --all, not both")
	}
	p, err := a.project()
	if err != nil {
		return err
	}
	return c.review(a, p)
}

// review goes through the work that is not yet read.
func (a *app) review(p *workspace.Project) error { return new(reviewCmd).review(a, p) }

func (c *reviewCmd) review(a *app, p *workspace.Project) error {
	items, err := c.choose(a, p)
	if err != nil {
		return err
	}
	if git.Exists(p.Repo.Path("shallow")) && len(c.IDs) == 0 {
		a.ui.Warn("this clone is shallow, so older work is left out; to get it, type: git fetch --unshallow")
	}
	lines := review.BriefPatch
	if len(c.IDs) > 0 {
		lines = review.WholePatch
	}
	switch {
	case c.Accept:
		return c.accept(a, p, items)
	case c.JSON:
		return a.printJSON(map[string]any{"base": p.Config.BaseBranch, "items": review.ForScripts(items, lines)})
	case c.Plain || len(items) == 0 || !live.Possible(a.ui) || !canSteer(p):
		a.ui.Review(items, lines, p.ReviewCommand())
		a.mentionRequests(p, "review")
		return nil
	}
	return a.walk(p, items)
}

func (c *reviewCmd) choose(a *app, p *workspace.Project) ([]*review.Item, error) {
	overview, err := status.Read(a.ctx, p, false)
	switch {
	case err != nil:
		return nil, err
	case len(c.IDs) > 0:
		return review.Named(a.ctx, p, overview, c.IDs)
	case c.All && !c.Accept:
		return review.All(a.ctx, p, overview)
	}
	return review.Unread(a.ctx, p, overview)
}

func (c *reviewCmd) accept(a *app, p *workspace.Project, items []*review.Item) error {
	if err := refuseInSession(); err != nil {
		return err
	}
	if err := review.MarkRead(p, items...); err != nil {
		return err
	}
	ids := []string{}
	for _, it := range items {
		ids = append(ids, it.ID)
	}
	if c.JSON {
		return a.printJSON(map[string]any{"accepted": ids})
	}
	a.ui.Say("Marked %s as read.", text.Count(len(ids), "task"))
	a.ui.StillOpen(items)
	return nil
}

// canSteer is false for a `do` whose tasks the screen's keys may not change.
func canSteer(p *workspace.Project) bool {
	const mayUndo = true
	return p.Request == "" || request.Steerable(p, mayUndo) == nil
}

// walk takes over the terminal.
func (a *app) walk(p *workspace.Project, items []*review.Item) error {
	if err := refuseInSession(); err != nil {
		return err
	}
	outcome, err := reader.Walk(a.ctx, a.ui, p, items)
	err = errors.Join(err, a.finishUndos(p, outcome.Reverted))
	if outcome.NeedsRun {
		a.sayNext(p)
	}
	return err
}
