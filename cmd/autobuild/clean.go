package main

import (
	"strings"

	"autobuild/internal/control"
	"autobuild/internal/request"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

type cleanCmd struct {
	All    bool `help:"Also discard all work that has not landed, with its branches, records and logs. With --run, that whole run but for its result branch."`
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
	verb, work := "Would remove", "the unlanded work of "+strings.Join(litter.Work, ", ")
	forget := c.All && p.Request != ""
	if forget {
		work = "the run " + p.Request + ", with all its work that is not on a result branch"
	}
	discards := forget || len(litter.Work) > 0
	if !c.DryRun {
		if discards && !c.Yes && !a.ui.Confirm("Discard "+work+" for good?") {
			return workspace.Refuse("nothing was removed; pass --yes to discard the work without being asked")
		}
		if err = litter.Remove(a.ctx, p); err == nil && forget {
			err = request.Forget(a.ctx, p)
		}
		if err != nil {
			return err
		}
		verb = "Removed"
	}
	if c.JSON {
		return a.ui.JSON(struct {
			Version int  `json:"version"`
			DryRun  bool `json:"dry_run"`
			*control.Litter
		}{workspace.JSONVersion, c.DryRun, litter})
	}
	a.ui.Say("%s %s and the logs of %s.", verb, text.Count(len(litter.Worktrees), "worktree"), text.Count(len(litter.Logs), "session"))
	if litter.Caches != "" {
		a.ui.Say("%s the caches of the sandboxes.", verb)
	}
	if discards {
		a.ui.Say("%s %s.", verb, work)
	}
	return nil
}
