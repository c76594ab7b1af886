package integrate

import (
	"context"
	"errors"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// Strategy is a way to deliver work. The scheduler chooses one from the settings, and the merge queue works through it.
type Strategy interface {
	// SharedLane reports whether each task's work is built and checked on top of the work that is queued ahead of it.
	SharedLane() bool
	// Onto is the commit on which a task is built. A *reaper.Finding says that there can be none.
	Onto(ctx context.Context, base workspace.Snapshot, task string) (string, error)
	// Parents are those of the commit that will deliver a merge.
	Parents(context.Context, Merge) ([]string, error)
	// Deliver takes candidates that have passed their checks, each built on the one before, and updates their records.
	// ErrMoved, an *Obstacle and a Refusal say that nothing was delivered, and that the queue can go on.
	Deliver(context.Context, []*Candidate) error
	// Sync catches up with the remote, if base lives there. What it could not do is left for the next
	// call, unless the error is a reaper.Halt. A quick one does not ask again for what it has just read.
	// It may run beside the other methods.
	Sync(ctx context.Context, quick bool) (Progress, error)
}

// Merge is a task's work, merged with what it is to be built on and not yet committed.
type Merge struct {
	Record *store.Record
	Base   string // base's tip
	Onto   string
	Tree   string
	Author git.Author
	// Tainted says that the work's own commits hold a secret or close another's issue, and so must be left out.
	Tainted bool
}

// Candidate is the commit that would deliver a task.
type Candidate struct {
	Task   *backlog.Task
	Record *store.Record
	Onto   string
	Commit string
	Tree   string

	BranchTip string   // where the task's branch was when it was built
	Followups []string // the ids of those that it files
	Unfiled   []string // follow-ups that could not be filed, and why
	Flaky     string   // a check that it failed, and then passed
	Receipt   store.Receipt
}

// BranchMoved reports whether a person has moved the task's branch since the candidate was built.
func (c *Candidate) BranchMoved(repo *git.Repo) (bool, error) {
	if c.Record.Undo {
		return false, nil
	}
	tip, err := repo.Resolve(c.Record.BranchRef())
	return tip != c.BranchTip, err
}

// Progress is what a Sync came to.
type Progress struct {
	Surveyed bool // every task that has work on the remote has a record
	Changed  bool // something was done, so the next one may find more to do
	Waiting  bool // for the forge, and not for a person
}

// ErrMoved means that what a candidate was built on is no longer the tip.
var ErrMoved = errors.New("base has moved")

// Refusal is a push that failed though the remote is there, and would take a push of base as it is.
type Refusal struct{ error }

// Obstacle is something of a person's that keeps base from moving for now.
type Obstacle struct {
	Files []string // uncommitted edits, if those are the cause
	Cause error
}

func (o *Obstacle) Error() string {
	if len(o.Files) > 0 {
		return "your uncommitted changes to " + text.List(o.Files) + " are in the way; commit or stash them"
	}
	return "base cannot move just now, as during a rebase or a merge of yours: " +
		text.Head(text.Line(o.Cause.Error()), 300)
}
