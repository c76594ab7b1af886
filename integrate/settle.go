package integrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
)

// RecordDone closes the records of tasks that base shows as landed, and deletes their branches.
// Work that a person merged before a change that they had asked for is reopened for that.
func RecordDone(ctx context.Context, p *workspace.Project, records []*store.Record) error {
	checkedOut, err := p.Pool.CheckedOutElsewhere(ctx)
	if err != nil {
		return err
	}
	return p.Covered(p.Config.BaseBranch, []string{"packed-refs"}, func() error {
		for _, r := range records {
			var deletion []git.Update
			if !checkedOut[r.BranchRef()] {
				deletion, err = branchDeletion(ctx, p.Repo, r)
				if err != nil {
					return err
				}
			}
			noteArrival(r)
			if err := p.Append(r, store.Verdict, deletion...); err != nil && !errors.Is(err, store.ErrStale) {
				return err
			}
			crash.Point("landing-recorded")
		}
		return nil
	})
}

// noteArrival makes a record say that its delivered work is on base.
func noteArrival(r *store.Record) {
	if r.AmendsReview() {
		standing, hold := r.Standing, r.Hold
		r.Reopen()
		if hold || standing.State.Failed() { // it still waits for a person
			r.Standing, r.Hold = standing, hold
		}
		return
	}
	r.Set(backlog.StateDone, "", "")
	r.Undo, r.Hold = false, false
	r.Reopened, r.Delivered = "", len(r.Amendments)
}

// DeleteLandedBranches deletes the branches that RecordDone would have. Git writes the record
// and deletes the branch one after the other, so a kill can come between them.
func DeleteLandedBranches(ctx context.Context, p *workspace.Project, records []*store.Record) error {
	checkedOut, err := p.Pool.CheckedOutElsewhere(ctx)
	if err != nil {
		return err
	}
	for _, r := range records {
		if p.Own(r) == nil || r.State != backlog.StateDone || checkedOut[r.BranchRef()] {
			continue
		}
		deletion, err := branchDeletion(ctx, p.Repo, r)
		if err != nil {
			return err
		}
		if len(deletion) == 0 {
			continue
		}
		err = p.Covered(r.Base, []string{"packed-refs"}, func() error { return p.MoveBranch(r, deletion[0].Old, "") })
		if err != nil && !errors.Is(err, store.ErrStale) {
			return err
		}
	}
	return nil
}

// branchDeletion is the update that deletes a landed task's branch. There is none if a person has added to it.
func branchDeletion(ctx context.Context, repo *git.Repo, r *store.Record) ([]git.Update, error) {
	tip, err := repo.Resolve(r.BranchRef())
	if err != nil || tip == "" || r.Landed == "" {
		return nil, err
	}
	allLanded, err := repo.Contains(ctx, r.Work, tip)
	if git.Killed(err) { // after any other failure the branch just stays
		return nil, err
	}
	if !allLanded && tip != r.Stale {
		return nil, nil
	}
	return []git.Update{{Ref: r.BranchRef(), Old: tip}}, nil
}

// Settle brings records into line with base: a task that landed just before a
// kill, or that a person merged, is done. It returns the tasks that it settled.
func Settle(
	ctx context.Context, p *workspace.Project, base workspace.Snapshot, records []*store.Record,
) (settled []*store.Record, err error) {
	for _, known := range records {
		arrived, err := hasArrived(ctx, p.Repo, base, known)
		if err != nil {
			return nil, err
		}
		if !arrived {
			continue
		}
		r := *known
		if r.Landed == "" {
			r.Landed, r.Onto, err = FindLanding(ctx, p, base.Base, r.Task)
			if err != nil {
				return nil, err
			}
		}
		if r.Landed != known.Landed && !r.Undo {
			if r.State == backlog.StateQueued { // otherwise a person amended it just as it landed
				r.Delivered = len(r.Amendments)
			}
			r.Receipt, err = recoverReceipt(p, &r)
			if err != nil {
				return nil, err
			}
		}
		settled = append(settled, &r)
	}
	if len(settled) == 0 {
		return nil, nil
	}
	return settled, RecordDone(ctx, p, settled)
}

// hasArrived reports whether base has the work of a record that is still open.
func hasArrived(ctx context.Context, repo *git.Repo, base workspace.Snapshot, r *store.Record) (bool, error) {
	t := base.Task(r.Task)
	switch {
	case t == nil || r.State == backlog.StateDone || r.Kind == store.Started:
		return false, nil
	case r.Undo:
		return t.Status != backlog.Done, nil
	case r.DoneIn(t):
		return !t.ClosedByHand(), nil
	case t.Awaits(r.Reopened):
		return wasStamped(ctx, repo, base.Base, t, r)
	case r.State == backlog.StateReview: // it may have been merged and reverted since we looked
		return repo.Contains(ctx, base.Base, r.Work)
	}
	return false, nil
}

// wasStamped reports whether base has named a record's amendment at any time. The name does not last:
// the next amendment replaces it, and Backlog.md drops it whenever it edits the task.
func wasStamped(ctx context.Context, repo *git.Repo, base string, t *backlog.Task, r *store.Record) (bool, error) {
	amended := r.Earlier[len(r.Earlier)-1]
	out, err := repo.Run(ctx, "log", "-1", "--first-parent", "-m", "--no-patch", "--no-show-signature", "--no-textconv",
		"--follow", "--format=%H", "-S"+r.Reopened, base, "^"+amended.Landed, "--", ":(top,literal)"+t.Path)
	return out != "", err
}

// FindLanding finds, by its trailer, the newest commit on base that landed a task, and its parent.
// Both are "" if there is none.
func FindLanding(ctx context.Context, p *workspace.Project, base, task string) (commit, parent string, err error) {
	out, err := p.Repo.Run(ctx, "log", "--first-parent", "--fixed-strings", "--grep="+store.TaskTrailer+task,
		"--format=%H %P%x00%(trailers:key=Autobuild-Task,valueonly,separator=%x00)%x00", base, "--")
	for line := range strings.Lines(out) {
		fields := strings.Split(line, "\x00")
		ids := strings.Fields(fields[0])
		if len(ids) > 1 && slices.Contains(fields[1:], task) {
			return ids[0], ids[1], nil
		}
	}
	if err != nil {
		return "", "", fmt.Errorf("looking for the commit that landed %s: %w", task, err)
	}
	return "", "", nil
}
