package reaper

import (
	"context"
	"fmt"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/session/worktree"
)

// Gate looks at a task's work, and may keep it from landing.
type Gate interface {
	// Name is a noun, such as "verifier". Messages put "the" before it.
	Name() string
	// Inspect returns a finding, or nil if the work may pass. An error means that the gate could not decide.
	Inspect(context.Context, Work) (*Finding, error)
}

// Work is what a gate is shown.
type Work struct {
	Task   *backlog.Task
	Record *store.Record
	// Changes leave out the task files. A candidate gate sees what the merge would change on
	// base, and a work gate what the task's sessions have changed.
	Changes []git.Change
	Config  config.Config
	Repo    *git.Repo
	Pool    *worktree.Pool

	// Onto is the commit that the work would be delivered on. A work gate gets it only if the record has NoChange.
	Onto string

	// Only a candidate gate gets these.
	Tree string // Changes lead from Onto to this
	// Unhooked is set if commit hooks have changed the tree. It is the one before that, which has passed the gates.
	Unhooked string

	// Only a work gate gets these.
	Checker Checker    // runs commands on a commit
	Cap     budget.Cap // what the gate may spend
	Run     string     // the run that pays, or "" for the one that the record names
	Backlog string     // the commit that holds the task's file and the goal
}

// CandidateGates lists the gates that look at every merge that the queue makes, so they must be fast.
// They are asked in order, and the first finding wins.
func CandidateGates() []Gate {
	return []Gate{diffGate{}, sizeGate{}, secretGate{}, markerGate{}, linkGate{}, protectedGate{}}
}

// Inspect puts work through gates, and returns the first finding.
func Inspect(ctx context.Context, gates []Gate, w Work) (*Finding, error) {
	for _, gate := range gates {
		f, err := gate.Inspect(ctx, w)
		if err != nil {
			return nil, fmt.Errorf("the %s could not look at %s: %w", gate.Name(), w.Task.ID, err)
		}
		if f != nil {
			return f, nil
		}
	}
	return nil, nil
}
