package runner

import (
	"context"
	"errors"
	"strings"

	"autobuild/session/sandbox"
	"autobuild/session/sandbox/services"
	"autobuild/session/worktree"
)

// chooseServices gives those of the session. If earlier work has broken a service that is the project's own command,
// the session goes without, so that it can repair that. Any other service that fails keeps the agent from starting.
func (a *attempt) chooseServices(ctx context.Context, slot *worktree.Slot) (services.List, error) {
	list := a.pool.Services()
	if !list.HasCommand() || !a.record.HasWork() {
		return list, nil
	}
	err := slot.TryServices(ctx, list)
	if failure, ok := errors.AsType[sandbox.ServiceError](err); ok {
		a.serviceFailure = failure.Message
		return list.Recipes(), nil
	}
	return list, err
}

// servicesNote ends the prompt. It is no part of the template, so that a project's own template has it too.
func (a *attempt) servicesNote() string {
	list := a.pool.Services()
	if len(list) == 0 {
		return ""
	}
	note := "\n## Services\n\n"
	if a.serviceFailure != "" {
		list = list.Recipes()
		note += "The checks need a service that fails in this worktree, so no service that is a command runs now: " +
			a.serviceFailure + "\n\n"
	}
	if len(list) == 0 {
		return note
	}
	return note + "These servers run for you alone, on 127.0.0.1, and began empty. " +
		"Reach them through these variables, " +
		"and do not start your own. The checks get new, empty ones, so nothing that you store in them is kept.\n\n- " +
		strings.Join(list.Describe(), "\n- ") + "\n"
}
