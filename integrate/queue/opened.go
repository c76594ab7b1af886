package queue

import (
	"context"

	"autobuild/backlog/store"
	"autobuild/reaper"
)

// takeBranch is store.TakeBranch. New commits in an opened worktree must pass the work gates first,
// so those take the task out of the queue.
func (q *Queue) takeBranch(ctx context.Context, r *store.Record) (tip string, err error) {
	tip, err = q.p.TakeBranch(ctx, r)
	if err != nil {
		return "", err
	}
	newer, err := q.p.NewCommits(ctx, q.p.OpeningOn(r.Base, r.Task))
	if newer != "" {
		return "", reaper.Find(store.Withdrawn, "a person has added to it")
	}
	return tip, err
}
