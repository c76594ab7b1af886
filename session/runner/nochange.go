package runner

import (
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/git"
)

// weighClaim makes a result that says there is nothing to change an ordinary one, if the work changes something.
// Task files do not count, since they never land as a session left them.
func (a *attempt) weighClaim(res *result, fork, work string) error {
	if res == nil || res.cause != store.NothingToChange {
		return nil
	}
	tasks := store.NewTaskReader(a.store.Repo, a.pool.Config())
	changes, err := a.store.Repo.Diff(fork, work)
	if slices.ContainsFunc(changes, func(c git.Change) bool { return !tasks.Holds(c.Path) }) {
		res.cause = store.Complete
	}
	return err
}
