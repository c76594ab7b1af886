package main

import (
	"errors"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/control"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

type undoCmd struct {
	IDs            []string `arg:"" name:"id" help:"The tasks, in any order."`
	WithDependents bool     `help:"Also revert the tasks that were built on them, and hold any that are underway."`
}

func (*undoCmd) Help() string {
	return "Examples:\n\n  autobuild undo task-007 task-009\n  autobuild undo --with-dependents task-007"
}

func (c *undoCmd) Run(a *app) error {
	p, overview, rows, err := a.tasks(c.IDs)
	if err != nil {
		return err
	}
	if c.WithDependents {
		return a.undoWithDependents(p, overview, rows)
	}
	queued, refusals := a.queueUndos(p, overview, rows)
	for _, id := range queued {
		a.mentionDependents(overview, id, queued)
	}
	return worst(refusals, a.finishUndos(p, queued))
}

func (a *app) queueUndos(p *workspace.Project, s *status.Overview, rows []status.Row) ([]string, error) {
	queued, refusals := control.UndoAll(a.ctx, p, s.Snapshot, rows)
	for _, row := range rows {
		if row.Amending && slices.Contains(queued, row.ID) {
			a.ui.Say("The open amendment of %s is dropped.", row.ID)
		}
	}
	return queued, refusals
}

// mentionDependents names the landed tasks that were built on a task, unless they are reverted too.
func (a *app) mentionDependents(s *status.Overview, task string, reverted []string) {
	staying := control.LandedOnTop(s.Snapshot, task)
	staying = slices.DeleteFunc(staying, func(id string) bool { return slices.Contains(reverted, id) })
	if len(staying) > 0 {
		a.ui.Say("These landed tasks were built on %s, and stay as they are: %s", task, strings.Join(staying, ", "))
		a.ui.Say("To revert them too: autobuild undo --with-dependents %s", text.Quote(task))
	}
}

func (a *app) undoWithDependents(p *workspace.Project, s *status.Overview, named []status.Row) error {
	stopped, err := control.StopDependents(a.ctx, p, s, named)
	if err != nil {
		return err
	}
	s, err = status.Read(a.ctx, p, false) // one may have landed before it could be stopped
	if err != nil {
		return err
	}
	rows := control.WithDependents(s, named)
	if len(rows) == 0 {
		a.ui.Say("That is reverted already, and so is all that landed on top of it.")
	}
	queued, refusals := a.queueUndos(p, s, rows)
	outcomes, err := a.checkUndos(p, queued)
	if err != nil {
		return worst(refusals, err)
	}
	failures := a.sayUndone(outcomes)
	for _, task := range stopped {
		released, err := task.Release(a.ctx, p, outcomes)
		failures = errors.Join(failures, err)
		if !released {
			a.sayStopped(task)
		}
	}
	return worst(refusals, failures)
}

func (a *app) sayStopped(t control.Stopped) {
	a.ui.Say("%s was built on %s and had not landed, so it is held, and its work is kept. "+
		"To run it again once %[2]s is back: autobuild retry %[3]s", t.ID, t.BuiltOn, text.Quote(t.ID))
	switch {
	case t.PRURL != "":
		a.ui.Say("Its pull request is still open, so do not merge it: %s", t.PRURL)
	case t.State == backlog.StateReview:
		a.ui.Say("Do not merge its branch, %s.", t.Branch)
	}
}

// finishUndos takes the queued reverts of some tasks through the checks, and prints what came of each.
func (a *app) finishUndos(p *workspace.Project, ids []string) error {
	outcomes, err := a.checkUndos(p, ids)
	return errors.Join(a.sayUndone(outcomes), err)
}

func (a *app) checkUndos(p *workspace.Project, ids []string) ([]control.Undone, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return control.FinishUndos(a.ctx, p, ids, func() error {
		summary, err := a.supervise(p, scheduler.Options{ReapOnly: true, Only: ids}, reapPreflight, false)
		switch {
		case errors.Is(err, scheduler.ErrBusy): // that run has done it
			return nil
		case err == nil && summary.ExitCode > exitSignalled:
			a.ui.Say("The undo was interrupted. To finish it, type the command again.")
			return exitCode(summary.ExitCode)
		}
		return err
	})
}

// sayUndone prints a line for each revert that has passed, and returns an error for each of the others.
func (a *app) sayUndone(outcomes []control.Undone) (failures error) {
	for _, o := range outcomes {
		r := o.Review
		switch {
		case o.Failure != "":
			failures = errors.Join(failures, errors.New(o.Task+" is still done: "+o.Failure))
		case r != nil:
			a.ui.Say("The revert of %s waits for review on %s", o.Task, strings.TrimSpace(r.Branch()+" "+r.PR.URL))
		default:
			a.ui.Say("%s is reverted, and held. To run it again: autobuild retry %s", o.Task, text.Quote(o.Task))
		}
	}
	return failures
}

// worst joins the errors of a command on several tasks, so that a failure decides the exit code over a refusal.
func worst(refusals, failures error) error {
	if refusals != nil && failures != nil {
		refusals = errors.New(refusals.Error())
	}
	return errors.Join(refusals, failures)
}
