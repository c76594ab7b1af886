// Package byhand lets a person work on a task in a worktree of their own, and turns what they commit there into the
// task's work, which then passes the gates and the checks like a session's.
package byhand

import (
	"context"
	"errors"
	"fmt"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/workspace"
	"autobuild/session/worktree"
)

// Desk is a task's opened worktree, and the lock on it. Close it afterwards.
type Desk struct {
	*store.Opening // nil if the task is not open

	p     *workspace.Project
	lease *store.Lease
	start string // the commit of a worktree that is about to be made
}

// Lock takes a task's desk. It returns store.ErrHeld if another command still has it after patience.
func Lock(p *workspace.Project, task string, patience time.Duration) (*Desk, error) {
	lease, err := p.OpeningLock(task).Take(patience)
	if err != nil {
		return nil, err
	}
	return &Desk{Opening: p.OpeningOn(p.Config.BaseBranch, task), p: p, lease: lease}, nil
}

// Glance is a task's desk without its lock, good only for IsIdle and Take.
// What that takes, PickUp later finds in the record.
func Glance(p *workspace.Project, task string) *Desk {
	return &Desk{Opening: p.OpeningOn(p.Config.BaseBranch, task), p: p}
}

// Close lets go of the lock.
func (d *Desk) Close() { d.lease.Release() }

// Save stores what has been changed in the Opening.
func (d *Desk) Save() error { return d.p.SaveOpening(d.Opening) }

func (d *Desk) worktree() worktree.Opened { return d.p.Pool.Opened(d.Dir) }

// hasOpenWork reports whether a record, which may be nil, has work for its task that has yet to land.
func hasOpenWork(r *store.Record) bool { return r != nil && r.HasOpenWork() && !r.Undo }

// MoveTo brings the worktree and its branch to a commit, and keeps a person's edits.
// It fails, and changes nothing, if those are in the way or the branch has commits that were not taken.
func (d *Desk) MoveTo(ctx context.Context, commit string) error {
	tip, err := d.p.Repo.Resolve(d.BranchRef())
	if err != nil || tip == commit {
		return err
	}
	why, err := d.worktree().Busy(ctx, d.Branch)
	switch {
	case err != nil:
		return err
	case why != "":
		return errors.New(why)
	case tip != d.Taken:
		return errors.New("you have moved its branch")
	}
	if err := d.worktree().Update(ctx, tip, commit); err != nil {
		return fmt.Errorf("your changes are in the way (%w)", err)
	}
	crash.Point("opened-updated")
	if err := d.p.MoveBranch(&store.Record{OwnBranch: d.Branch}, tip, commit); err != nil {
		return err
	}
	d.Taken, d.Seen = commit, commit
	return d.Save()
}

// IsIdle reports whether the person keeps sessions from a task, and yet has nothing new in its worktree.
func (d *Desk) IsIdle(ctx context.Context) bool {
	if !d.Usable() || d.HandedBack || d.Seen != d.Taken {
		return false
	}
	tip, tipErr := d.p.Repo.Resolve(d.BranchRef())
	why, err := d.worktree().InProgress(ctx, d.Branch)
	return tip == d.Taken && why == "" && errors.Join(tipErr, err) == nil // what git cannot read stays theirs
}

// Kept says why the worktree must stay, or is "" if nothing would be lost with it.
func (d *Desk) Kept(ctx context.Context) (string, error) {
	tip, err := d.p.NewCommits(ctx, d.Opening)
	switch {
	case err != nil:
		return "", err
	case tip != "":
		return "no run has picked up its commits yet", nil
	case !d.Usable():
		return "", nil
	case d.Seen != d.Taken:
		return "its commits are not part of the task's work", nil
	}
	return d.worktree().Kept(ctx, d.Branch)
}

// Remove deletes the worktree, and gives the branch back to the task.
func (d *Desk) Remove(ctx context.Context) error {
	d.Ready = false
	if err := d.Save(); err != nil {
		return err
	}
	if err := d.worktree().Remove(); err != nil {
		return err
	}
	crash.Point("opened-removed")
	if err := d.returnBranch(ctx); err != nil {
		return err
	}
	return d.p.ForgetOpening(d.Opening)
}

// returnBranch puts the branch where it would be if nobody had opened it, unless it has commits that only it holds.
func (d *Desk) returnBranch(ctx context.Context) error {
	r, recordErr := d.p.Record(d.Task)
	tip, tipErr := d.p.Repo.Resolve(d.BranchRef())
	theirs, theirsErr := d.p.Pool.CheckedOutElsewhere(ctx)
	if err := errors.Join(recordErr, tipErr, theirsErr); err != nil {
		return err
	}
	r = d.p.Own(r)
	inSession := r != nil && r.State == backlog.StateInProgress
	if tip != d.Taken || theirs[d.BranchRef()] || inSession {
		return nil
	}
	target := ""
	if r != nil && r.HasOpenWork() {
		target = r.Work
	}
	return d.p.MoveBranch(&store.Record{OwnBranch: d.Branch}, tip, target)
}
