package reaper

import (
	"context"
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/session/worktree"
)

// sizeGate stops a huge change, unless the task or a person allows it.
type sizeGate struct{}

func (sizeGate) Name() string { return "size gate" }

func (sizeGate) Inspect(_ context.Context, w Work) (*Finding, error) {
	if w.Record.Undo || slices.Contains(w.Record.Approved, SizeApproval(w.Record)) {
		return nil, nil
	}
	counted := slices.DeleteFunc(slices.Clone(w.Changes), func(c git.Change) bool {
		return worktree.MatchesAny(w.Task.MayChange, c.Path)
	})
	excess, err := worktree.Excess(w.Repo, counted)
	if excess == "" || err != nil {
		return nil, err
	}
	f := Find(store.TooLarge, "the work is too large to land unseen: "+excess)
	f.Evidence = "Remove what the task does not need, such as packages, build output and dumps. " +
		"If it needs all of it, change nothing, and a person will decide."
	return f, nil
}

// SizeApproval is how a record notes that a person accepted the size of its work, and of no later one.
func SizeApproval(r *store.Record) string { return r.Work + " (its size)" }
