package integrate

import (
	"context"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/workspace"
)

// LeftBehind reports whether work in review lacks what a task that it is built on has delivered for review since.
func LeftBehind(ctx context.Context, p *workspace.Project, base workspace.Snapshot, r *store.Record) (bool, error) {
	if r.State != backlog.StateReview || !r.WantedBy(base.Task(r.Task)) {
		return false, nil
	}
	parents, err := ParentsInReview(ctx, p, base, r.Task)
	for _, parent := range parents {
		if parent.State != backlog.StateReview || parent.Landed == r.Fork {
			continue
		}
		if has, err := p.Repo.Contains(ctx, r.Work, parent.Landed); !has || err != nil {
			return !has, err
		}
	}
	return false, err
}
