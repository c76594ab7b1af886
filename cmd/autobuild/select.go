package main

import (
	"errors"
	"slices"

	"github.com/alecthomas/kong"

	"autobuild/internal/request"
	"autobuild/internal/workspace"
)

// selecting are the commands that can act on the tasks of a `do`.
var selecting = append([]string{"status", "show", "logs", "report", "graph", "trajectory", "stop", "clean", "judge", "tune"}, steering...)

// steering are those of them that change a task.
var steering = []string{"retry", "answer", "approve", "undo"}

// noteSelection refuses --run where it would mean nothing, and notes the task that the command names.
func (a *app) noteSelection(command *kong.Context) error {
	node := command.Selected()
	if a.command = node.Name; !slices.Contains(selecting, node.Name) {
		if a.RunID != "" {
			return workspace.Refuse("%s does not take --run; to carry a run on, type: autobuild resume %s", node.Name, a.RunID)
		}
		return nil
	}
	for _, arg := range node.Positional {
		switch value := arg.Target.Interface().(type) {
		case string:
			a.namedTask = value
		case []string:
			a.namedTask = append(value, "")[0]
		}
		if a.namedTask != "" {
			break
		}
	}
	return nil
}

// explainRunID adds to the refusal of a task's name that is the id of a run.
func (a *app) explainRunID(err error) error {
	if _, refused := errors.AsType[workspace.Refusal](err); refused && a.opened != nil && a.RunID == "" {
		if r, _ := request.Read(a.opened.Store, a.namedTask); r != nil {
			return errors.Join(err, workspace.Refuse("%s is a run, so name it with --run, as in: autobuild status --run %[1]s", r.ID))
		}
	}
	return err
}

// mentionRequests points at each plan or do that is at work, for a command that did not act on it.
func (a *app) mentionRequests(p *workspace.Project, command string) {
	for _, id := range p.AtWork() {
		if p.Request == "" {
			a.ui.Say("Run %s is going, apart from the backlog: autobuild %s --run %[1]s", id, command)
		}
	}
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
	if err := request.Select(a.ctx, p, a.RunID, a.Set); err != nil || !slices.Contains(steering, a.command) {
		return err
	}
	return request.Steerable(p, a.command == "undo")
}
