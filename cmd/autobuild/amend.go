package main

import (
	"strings"

	"autobuild/backlog"
	"autobuild/internal/control"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
)

type amendCmd struct {
	ID   string   `arg:"" help:"The task."`
	Text []string `arg:"" optional:"" help:"What to change."`
	Drop bool     `help:"Give up its amendment. The work that has landed, or is in review, stays as it is."`
}

func (*amendCmd) Help() string {
	return `The work may have landed, be in review, or wait for you. A session gets the task, its diff and ` +
		`your words, and the result goes through the same gates as any work.

Examples:

  autobuild amend task-007 "Keys expire after 30 days, not 90"
  autobuild amend task-007 --drop`
}

func (c *amendCmd) Run(a *app) error {
	if c.Drop && len(c.Text) > 0 {
		return workspace.Refuse("say what to change, or pass --drop, but not both")
	}
	p, row, err := a.task(c.ID)
	if err != nil {
		return err
	}
	if c.Drop {
		return a.dropAmendment(p, row)
	}
	if err := control.Amend(a.ctx, p, row, strings.Join(c.Text, " ")); err != nil {
		return err
	}
	a.ui.Say("A session will amend %s.", row.ID)
	a.sayNext(p)
	return nil
}

func (a *app) dropAmendment(p *workspace.Project, row status.Row) error {
	if err := control.DropAmendment(a.ctx, p, row); err != nil {
		return err
	}
	if row.Task.Status != backlog.Done {
		a.ui.Say("The amendment of %s is dropped. The work in review stays as it is.", row.ID)
		return nil
	}
	a.ui.Say("The amendment of %s is dropped. The work that landed stays as it is.", row.ID)
	if row.Record.Reopened != "" && row.PRURL != "" {
		a.ui.Say("The next run deletes its branch, which closes %s", row.PRURL)
	}
	return nil
}
