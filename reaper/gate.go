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

// WorkGate is a Gate that is slow, or costs money. It runs in the background, once for each piece of work.
type WorkGate interface {
	Gate
	// Recall returns what Inspect has found of a record's work, if it has decided. It must be quick.
	// The scheduler acts on this alone, and runs Inspect until the gate has decided, so Inspect must keep its result.
	// A gate that costs money keeps it in the record, so that a kill repeats no paid call.
	Recall(*store.Record) (f *Finding, decided bool)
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

	// Only a work gate gets these.
	Checker Checker    // runs commands on a commit
	Cap     budget.Cap // what the gate may spend
	Run     string     // the run that pays, or "" for the one that the record names
	Backlog string     // the commit that holds the task's file and the goal
}

// Gates stand between finished work and the checks. They are asked in order, and the first finding wins.
type Gates struct {
	Work      []WorkGate // before the work joins the merge queue
	Candidate []Gate     // on every merge that the queue makes, so they must be fast
}

// NewGates lists every gate. The verifier is passed in, since it starts sessions and this package cannot.
func NewGates(verifier WorkGate) Gates {
	return Gates{Work: []WorkGate{verifier}, Candidate: CandidateGates()}
}

// CandidateGates are the Candidate of NewGates.
func CandidateGates() []Gate {
	return []Gate{diffGate{}, sizeGate{}, markerGate{}, linkGate{}, protectedGate{}}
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

// Stopping returns the first work gate that a record's work has not passed, or nil if it has passed them all.
// With no finding, that gate has yet to decide.
func (g Gates) Stopping(r *store.Record) (WorkGate, *Finding) {
	for _, gate := range g.Work {
		f, decided := gate.Recall(r)
		if f != nil || !decided {
			return gate, f
		}
	}
	return nil, nil
}
