package reaper

import (
	"context"
	"slices"

	"autobuild/backlog/store"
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
	protected, err := Protected(w)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(git.Paths(protected), func(name string) bool {
		return worktree.MatchesAny(w.Task.MayChange, name) || isApproved(w, name)
	})
	if len(paths) == 0 {
		return nil, nil
	}
	return Find(store.Protected, "it changes the protected "+text.List(paths), paths...), nil
}

// Protected picks the changes that need a person's consent. It uses the work's Task, Changes, Config and Repo.
func Protected(w Work) ([]git.Change, error) {
	patterns := slices.Concat(w.Config.ProtectedPaths, w.Config.Copy, []string{".gitmodules"})
	machinery := findMachinery(slices.Concat(w.Config.Checks, w.Task.Checks))
	var protected []git.Change
	for _, c := range w.Changes {
		alters, err := machinery.alteredBy(w.Repo, c)
		if err != nil {
			return nil, err
		}
		isSubmodule := c.Old.Mode == git.ModeSubmodule || c.New.Mode == git.ModeSubmodule
		if alters || isSubmodule || worktree.MatchesAny(patterns, c.Path) {
			protected = append(protected, c)
		}
	}
	return protected, nil
}

// Approval is how a record notes that a person accepted the work's version of a path, and no later one.
func Approval(name string, e git.Entry) string { return e.ID + " " + name }

// isApproved says no if the path cannot be read, so that a person is asked.
func isApproved(w Work, name string) bool {
	entry, err := w.Repo.Lookup(w.Record.Work, name)
	return err == nil && slices.Contains(w.Record.Approved, Approval(name, entry))
}
