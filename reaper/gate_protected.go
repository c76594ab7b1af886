package reaper

import (
	"context"
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/session/worktree"
)

// protectedGate stops a change to a protected path, unless the task or a person allows it.
type protectedGate struct{}

func (protectedGate) Name() string { return "protected path gate" }

func (protectedGate) Inspect(_ context.Context, w Work) (*Finding, error) {
	if w.Record.Undo {
		return nil, nil
	}
	paths := slices.DeleteFunc(git.Paths(Protected(w.Config, w.Changes)), func(name string) bool {
		return worktree.MatchesAny(w.Task.MayChange, name) || isApproved(w, name)
	})
	if len(paths) == 0 {
		return nil, nil
	}
	return Find(store.Protected, "it changes the protected "+text.List(paths), paths...), nil
}

// Protected picks the changes that need a person's consent.
func Protected(c config.Config, changes []git.Change) (protected []git.Change) {
	patterns := slices.Concat(c.ProtectedPaths, c.Copy)
	for _, change := range changes {
		if ChangesSubmodules(change) || worktree.MatchesAny(patterns, change.Path) {
			protected = append(protected, change)
		}
	}
	return protected
}

// ChangesSubmodules reports whether a change is to a submodule, or to where they come from.
func ChangesSubmodules(c git.Change) bool {
	isSubmodule := c.Old.Mode == git.ModeSubmodule || c.New.Mode == git.ModeSubmodule
	return isSubmodule || worktree.Matches(".gitmodules", c.Path)
}

// Approval is how a record notes that a person accepted the work's version of a path, and no later one.
func Approval(name string, e git.Entry) string { return e.ID + " " + name }

// isApproved says no if the path cannot be read, so that a person is asked.
func isApproved(w Work, name string) bool {
	entry, err := w.Repo.Lookup(w.Record.Work, name)
	return err == nil && slices.Contains(w.Record.Approved, Approval(name, entry))
}
