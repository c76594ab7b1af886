package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"autobuild/internal/request"
	"autobuild/internal/status/report"
	"autobuild/internal/workspace"
)

// The commands that take --run, and so can act on the tasks of a `do`.
var (
	// changesTask are those that need the `do` to be able to carry on.
	changesTask = []string{"retry", "answer", "amend", "approve", "open", "close", "undo"}
	takesRun    = append([]string{
		"status", "show", "logs", "report", "review", "graph", "trajectory", "stop", "clean", "judge", "tune",
	}, changesTask...)

	// These cannot be limited to one run of the backlog.
	actsOnAllRuns = []string{"clean", "judge", "tune"}
	actsOnLastRun = []string{"stop", "retry", "review"} // when they name no task

	startsRun = []string{"run", "plan", "do", "resume"}
)

// noteSelection refuses --run where it would mean nothing, and notes the task that the command names.
func (a *app) noteSelection(command *kong.Context) error {
	node := command.Selected()
	a.command = node.Name
	if slices.Contains(takesRun, a.command) {
		a.namedTask = firstArgument(node)
		return nil
	}
	switch {
	case a.RunID == "":
		return nil
	case slices.Contains(startsRun, a.command):
		return workspace.Refuse("%s does not take --run; to carry a run on, type: autobuild resume %s",
			a.command, a.RunID)
	}
	return workspace.Refuse("%s does not take --run, so leave it out", a.command)
}

// firstArgument is the first word that a command was given and that is not a flag's, or "".
func firstArgument(command *kong.Node) string {
	for _, arg := range command.Positional {
		switch value := arg.Target.Interface().(type) {
		case string:
			if value != "" {
				return value
			}
		case []string:
			if len(value) > 0 {
				return value[0]
			}
		}
	}
	return ""
}

// configure reads the settings: those of the `do` that --run names or that owns the named task, else the project's.
func (a *app) configure(p *workspace.Project) error {
	if a.RunID == "" {
		owner, err := request.OwnerOf(p.Store, a.namedTask)
		if err != nil {
			return err
		}
		a.RunID = owner
	}
	if a.RunID == "" {
		return p.Configure(a.ctx, a.Set)
	}
	if selected, err := a.selectBacklogRun(p); selected || err != nil {
		return err
	}
	if err := request.Select(a.ctx, p, a.RunID, a.Set); err != nil {
		return err
	}
	if slices.Contains(changesTask, a.command) {
		return request.Steerable(p, a.command == "undo")
	}
	return nil
}

// selectBacklogRun configures p for the run of the backlog that --run names, and reports whether it names one.
func (a *app) selectBacklogRun(p *workspace.Project) (bool, error) {
	if r, err := request.Read(p.Store, a.RunID); r != nil || err != nil {
		return false, err
	}
	if a.RunID == report.LatestRun {
		a.ofBacklog, a.RunID = a.RunID, ""
		return true, cmp.Or(p.Configure(a.ctx, a.Set), a.refuseWiderAction(true))
	}
	run, err := p.FindRun(a.ctx, a.RunID)
	if run == nil {
		return false, err
	}
	if id, isPart := strings.CutPrefix(run.Base, request.RunBranch("")); isPart {
		a.RunID = id
		return false, nil
	}
	a.ofBacklog, a.RunID = run.ID, ""
	if err := a.configureOn(p, run.Base); err != nil {
		return true, err
	}
	last, err := p.Run(run.Base)
	if err != nil {
		return true, err
	}
	isLast := last.ID == run.ID
	if !isLast && a.command != "report" {
		p.Warnings = append(p.Warnings, "run "+run.ID+" is over, and the tasks are as later runs have left them; "+
			"for that run alone: autobuild report --run "+run.ID)
	}
	return true, a.refuseWiderAction(isLast)
}

// configureOn reads the settings for a base, which may be a local branch that `run --branch` landed work on.
func (a *app) configureOn(p *workspace.Project, base string) error {
	if err := p.Configure(a.ctx, a.Set); err != nil || p.Config.BaseBranch == base {
		return err
	}
	pushed, err := p.Repo.Resolve("refs/remotes/" + p.Config.Remote + "/" + base)
	if err != nil {
		return err
	}
	if pushed == "" {
		a.Set = append(a.Set, p.OnLocalBranch(base)...)
	} else {
		a.Set = append(a.Set, "base_branch="+base)
	}
	p.Warnings = nil
	return p.Configure(a.ctx, a.Set)
}

// refuseWiderAction keeps a command that was given one run of the backlog from changing, or paying for, others.
func (a *app) refuseWiderAction(isLast bool) error {
	switch {
	case slices.Contains(actsOnAllRuns, a.command):
		return workspace.Refuse("%s acts on all runs of the backlog at once, so leave out --run", a.command)
	case a.namedTask == "" && !isLast && slices.Contains(actsOnLastRun, a.command):
		return workspace.Refuse("run %s is over, so name a task, or leave out --run", a.ofBacklog)
	}
	return nil
}

// explainRunID adds to the refusal of a task's name that is the id of a run.
func (a *app) explainRunID(err error) error {
	if !isRefusal(err) || a.opened == nil || a.RunID != "" || a.namedTask == "" {
		return err
	}
	const hint = "%s is a run, so name it with --run, as in: autobuild %s --run %[1]s"
	// If the runs cannot be read, the refusal stands alone.
	if run, _ := request.Read(a.opened.Store, a.namedTask); run != nil {
		return errors.Join(err, workspace.Refuse(hint, run.ID, "status"))
	}
	if run, _ := a.opened.FindRun(a.ctx, a.namedTask); run != nil {
		return errors.Join(err, workspace.Refuse(hint, run.ID, "report"))
	}
	return err
}

// mentionRequests points at each plan or do that is at work, for a command that did not act on it.
func (a *app) mentionRequests(p *workspace.Project, command string) {
	if p.Request != "" {
		return
	}
	for _, id := range p.AtWork() {
		a.ui.Say("Run %s is going, apart from the backlog: autobuild %s --run %[1]s", id, command)
	}
}
