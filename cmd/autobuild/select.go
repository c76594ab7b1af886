package main

import (
	"errors"
	"slices"

	"github.com/alecthomas/kong"

	"autobuild/internal/request"
	"autobuild/internal/workspace"
)

// The commands that take --run, and so can act on the tasks of a `do`.
var (
	// changesTask are those that need the `do` to be able to carry on.
	changesTask = []string{"retry", "answer", "amend", "approve", "close", "undo"}
	takesRun    = append([]string{
		"status", "show", "logs", "report", "graph", "trajectory", "stop", "clean", "judge", "tune",
	}, changesTask...)
)

// noteSelection refuses --run where it would mean nothing, and notes the task that the command names.
func (a *app) noteSelection(command *kong.Context) error {
	node := command.Selected()
	a.command = node.Name
	if slices.Contains(takesRun, a.command) {
		a.namedTask = firstArgument(node)
		return nil
	}
	if a.RunID != "" {
		return workspace.Refuse("%s does not take --run; to carry a run on, type: autobuild resume %s",
			a.command, a.RunID)
	}
	return nil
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
	if err := request.Select(a.ctx, p, a.RunID, a.Set); err != nil {
		return err
	}
	if slices.Contains(changesTask, a.command) {
		return request.Steerable(p, a.command == "undo")
	}
	return nil
}

// explainRunID adds to the refusal of a task's name that is the id of a run.
func (a *app) explainRunID(err error) error {
	if !isRefusal(err) || a.opened == nil || a.RunID != "" {
		return err
	}
	run, _ := request.Read(a.opened.Store, a.namedTask) // if it cannot be read, the refusal stands alone
	if run == nil {
		return err
	}
	hint := workspace.Refuse("%s is a run, so name it with --run, as in: autobuild status --run %[1]s", run.ID)
	return errors.Join(err, hint)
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
