package main

import (
	"strings"

	"autobuild/internal/control"
	"autobuild/internal/request"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

type cleanCmd struct {
	All    bool `help:"${clean_all}"`
	Yes    bool `short:"y" help:"Do not ask before discarding work."`
	DryRun bool `help:"Say what would be removed, and remove nothing."`
	jsonFlag
}

func (*cleanCmd) Help() string { return "Example:\n\n  autobuild clean --all --dry-run" }

func (c *cleanCmd) Run(a *app) error {
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	litter, err := request.FindLitter(a.ctx, p, c.All)
	if err != nil {
		return err
	}
	if !c.DryRun {
		if err := c.remove(a, p, litter); err != nil {
			return err
		}
	}
	if c.JSON {
		return a.ui.JSON(struct {
			Version int  `json:"version"`
			DryRun  bool `json:"dry_run"`
			*control.Litter
		}{workspace.JSONVersion, c.DryRun, litter})
	}
	c.print(a, p, litter)
	return nil
}

// forgetsRun reports whether the whole of the run that --run names goes.
func (c *cleanCmd) forgetsRun(p *workspace.Project) bool { return c.All && p.Request != "" }

// lostWork describes the work that the clean discards, or is "" for none.
func (c *cleanCmd) lostWork(p *workspace.Project, litter *control.Litter) string {
	switch {
	case c.forgetsRun(p):
		return "the run " + p.Request + ", with all its work that is not on a result branch"
	case len(litter.Work) > 0:
		return "the unlanded work of " + strings.Join(litter.Work, ", ")
	}
	return ""
}

func (c *cleanCmd) remove(a *app, p *workspace.Project, litter *control.Litter) error {
	work := c.lostWork(p, litter)
	mustAsk := work != "" && !c.Yes
	if mustAsk && !a.ui.Confirm("Discard "+work+" for good?") {
		return workspace.Refuse("nothing was removed; pass --yes to discard the work without being asked")
	}
	if err := litter.Remove(a.ctx, p); err != nil {
		return err
	}
	if c.forgetsRun(p) {
		return request.Forget(a.ctx, p)
	}
	return nil
}

func (c *cleanCmd) print(a *app, p *workspace.Project, litter *control.Litter) {
	verb := "Removed"
	if c.DryRun {
		verb = "Would remove"
	}
	worktrees := text.Count(len(litter.Worktrees), "worktree")
	sessions := text.Count(len(litter.Logs), "session")
	a.ui.Say("%s %s and the logs of %s.", verb, worktrees, sessions)
	for _, kept := range litter.Kept {
		a.ui.Say("The worktree of %s stays, since %s: %s", kept.Task, kept.Reason, kept.Path)
	}
	if litter.Caches != "" {
		a.ui.Say("%s the caches of the sandboxes.", verb)
	}
	if work := c.lostWork(p, litter); work != "" {
		a.ui.Say("%s %s.", verb, work)
	}
}
