// Package runner runs one attempt at a task: a worktree, a prompt and a coding
// agent, under a runner process that outlives the supervisor.
//
// It is not part of autobuild's library: its names may change in any release.
package runner

import (
	"autobuild/backlog"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/session/prompt"
	"autobuild/session/sandbox"
)

// Spec is all that a runner is told.
type Spec struct {
	Repo   git.Location  `json:",omitzero"`
	Config config.Config `json:",omitzero"`
	Task   *backlog.Task
	// Backlog is the commit that holds the task file and the goal. Onto is the
	// commit to build on, which differs when the task stacks on work in review.
	Backlog, Onto string
	// After is the record from which the task was seen to be ready. If it is no longer the newest, nothing starts.
	After   string
	Run     string
	CapUSD  float64
	RedBase bool
	Builds  []Dependency
	Prompt  prompt.Prompt
	// Registries spares the runner from asking the package managers, if the supervisor has.
	Registries *sandbox.Registries `json:",omitempty"`
	// Tethered says that a worker started it. It then takes snapshots, and stops when the worker dies.
	Tethered bool
}

// Dependency is a finished task that this one builds on.
type Dependency struct{ ID, Title, Summary string }
