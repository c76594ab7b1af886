package pr

import (
	"context"
	"fmt"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/reaper"
)

// This file writes to the remote's task branches.

// pushWork pushes a task's work, with a lease on the branch as this round found it.
func (s *syncRound) pushWork(ctx context.Context, r *store.Record) error {
	if failure := integrate.Push(ctx, s.p, store.Branch(r.Task), s.tips[r.Task], r.Work); failure != nil {
		if err := s.explainFailedPush(ctx, r, failure); err != nil {
			return err
		}
	}
	s.tips[r.Task] = r.Work
	return nil
}

// explainFailedPush looks at the remote to see why a push failed. It returns nil if only the reply was lost.
func (s *syncRound) explainFailedPush(ctx context.Context, r *store.Record, failure error) error {
	remote := s.p.Config.Remote
	tips, err := integrate.FetchTaskBranches(ctx, s.p)
	switch {
	case err != nil:
		return err
	case tips[r.Task] == r.Work:
		return nil
	case tips[r.Task] != s.tips[r.Task]:
		return store.ErrStale
	case integrate.RehearsePush(ctx, s.p, s.base.Base) != nil:
		const advice = "the work is kept: fix that, and test it with: autobuild doctor --rehearse"
		return reaper.Haltf("%s refuses our pushes: %w; %s", remote, failure, advice)
	}
	reason := fmt.Sprintf("%s refuses the branch %s: %v", remote, store.Branch(r.Task), failure)
	return reaper.Find(store.Refused, reason)
}

// deleteMergedBranches deletes the remote's branches whose work is merged, unless a person has
// added to them. A forge closes the pull requests that target a deleted branch, so a target stays.
func (s *syncRound) deleteMergedBranches(ctx context.Context) {
	targets := s.targetBranches()
	for task, tip := range s.tips {
		branch := store.Branch(task)
		if !s.isMergedAt(task, tip) || targets[branch] || s.undeletable[task] {
			continue
		}
		err := integrate.DeleteRemoteBranch(ctx, s.p, branch, tip)
		s.undeletable[task] = err != nil
		if err != nil && ctx.Err() == nil {
			message := fmt.Sprintf("%s is merged at %s, but could not be deleted: %v", branch, git.Short(tip), err)
			s.Events.Say(event.Warning, task, message)
		}
		crash.Point("branch-deleted")
	}
}

// isMergedAt reports whether a task is done, and tip is the last that we pushed for it.
func (s *syncRound) isMergedAt(task, tip string) bool {
	r, t := s.record(task), s.base.Task(task)
	if r == nil || t == nil || !r.Of(t) || t.ClosedByHand() {
		return false
	}
	isDone := r.DoneIn(t) || r.State == backlog.StateDone
	return isDone && !r.Undo && tip == r.PR.Pushed
}

// targetBranches are those against which a pull request may be open.
func (s *syncRound) targetBranches() map[string]bool {
	targets := map[string]bool{}
	for _, r := range s.records {
		isDone := r.State == backlog.StateDone || r.DoneIn(s.base.Task(r.Task))
		if isDone && !r.Undo || r.Cause == store.Closed {
			continue
		}
		targets[r.PR.Base] = true
		if mayBeUnrecorded := r.PR.Number == 0 && s.tips[r.Task] != ""; mayBeUnrecorded {
			for _, parent := range s.dependencies(r.Task) {
				targets[store.Branch(parent.ID)] = true
			}
		}
	}
	return targets
}
