package runner

import (
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/git"
)

// weighClaim makes a result that says there is nothing to change an ordinary one, if the work changes something.
func (a *attempt) weighClaim(res *result, fork, work string) error {
	if res == nil || res.cause != store.NothingToChange {
		return nil
	}
	changed, err := a.changesCode(fork, work)
	if changed {
		res.cause = store.Complete
	}
	return err
}

// changesCode reports whether two commits or trees differ.
// Task files do not count, since they never land as a session left them.
func (a *attempt) changesCode(from, to string) (bool, error) {
	tasks := store.NewTaskReader(a.store.Repo, a.pool.Config())
	changes, err := a.store.Repo.Diff(from, to)
	return slices.ContainsFunc(changes, func(c git.Change) bool { return !tasks.Holds(c.Path) }), err
}
