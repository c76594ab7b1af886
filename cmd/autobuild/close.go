package main

import "autobuild/internal/control"

type closeCmd struct {
	IDs  []string `arg:"" name:"id" help:"The tasks."`
	Drop bool     `help:"Cancel them. The tasks that depend on them then wait."`
	Note string   `placeholder:"TEXT" help:"Say why, in the task files."`
}

func (*closeCmd) Help() string {
	return "It commits the new status to the base branch, or opens a pull request where work lands that way. " +
		"No check runs. A session on one of the tasks is stopped, and its work is kept." + `

Examples:

  autobuild close task-007 --note "Done in the release of May"
  autobuild close --drop task-008 task-009`
}

func (c *closeCmd) Run(a *app) error {
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	closing := control.Closing{Drop: c.Drop, Note: c.Note}
	closed, err := control.Close(a.ctx, p, a.ui.Log, closing, c.IDs)
	if closed != nil {
		a.ui.Closed(closing, closed, p.Config.BaseBranch)
	}
	return err
}
