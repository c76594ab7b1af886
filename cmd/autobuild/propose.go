package main

import (
	"autobuild/integrate"
	"autobuild/integrate/pr"
)

type proposeCmd struct{ jsonFlag }

func (*proposeCmd) Help() string {
	return "Example:\n\n  git add tasks && git commit -m \"Add tasks\" && autobuild propose"
}

func (c *proposeCmd) Run(a *app) error {
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	proposal, err := pr.Propose(a.ctx, p)
	if err != nil {
		return err
	}
	if c.JSON {
		return a.printJSON(map[string]any{"branch": proposal.Branch, "pr_url": proposal.URL})
	}
	a.ui.Say("Proposed your commits on %s as %s", p.Config.BaseBranch, proposal.URL)
	a.ui.Say("Next: merge it, then type: %s && autobuild run", integrate.CatchUpCommand(p, proposal.Commit))
	return nil
}
