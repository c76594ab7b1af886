package byhand

import (
	"context"
	"errors"
	"fmt"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// PickUp makes what a person has newly committed the task's work, and queues that for the gates and the checks.
// No session, gate or merge may be at work on the task. It returns the record that it wrote, or nil.
func (d *Desk) PickUp(ctx context.Context, t *backlog.Task, known *store.Record) (*store.Record, error) {
	p := d.p
	r := &store.Record{Task: t.ID}
	if known != nil {
		*r = *known
	}
	r.Bind(t)
	if r.Base != p.Config.BaseBranch {
		r.Rebase(p.Config.BaseBranch)
	}
	if err := d.takeBackUnmerged(ctx, r); err != nil {
		return nil, err
	}
	tip, err := p.NewCommits(ctx, d.Opening)
	if tip == "" || r.Undo && r.State != backlog.StateDone {
		return nil, err
	}
	if hasOpenWork(r) {
		has, err := p.Repo.Contains(ctx, r.Work, tip)
		if err != nil {
			return nil, err
		}
		if has {
			d.Taken, d.Seen = tip, tip
			return nil, d.Save()
		}
	}
	keepsState, err := d.keepsState(ctx, r, tip)
	if err != nil {
		return nil, err
	}
	if err := d.makeRoom(ctx, t, r); err != nil {
		return nil, err
	}
	err = d.refuseOnReverted(ctx, t, tip)
	if err == nil {
		err = d.take(ctx, r, tip)
	}
	f, conflicts := errors.AsType[*reaper.Finding](err)
	switch {
	case conflicts:
		r.SetBrief(backlog.StateBlocked, f.Brief)
		r.Keep = append(r.Keep, tip)
	case err != nil:
		return nil, err
	case !keepsState:
		queue(r)
	}
	r.Hash = t.Hash
	if err := p.Append(r, store.Steered); err != nil {
		return nil, err
	}
	crash.Point("commits-taken")
	d.Seen = tip
	d.HandedBack = keepsState
	return r, d.Save()
}

// keepsState reports whether the commits up to tip only join the work of a task that was handed back. They do if a
// session is due, or if one has called its work unfinished and they were made without that work.
func (d *Desk) keepsState(ctx context.Context, r *store.Record, tip string) (bool, error) {
	isUnfinished := len(r.Unwaived()) > 0 || r.Cause == store.GaveUp || r.Cause == store.Question
	switch {
	case !d.HandedBack:
		return false, nil
	case r.State == backlog.StateTodo:
		return true, nil
	case !isUnfinished || !hasOpenWork(r) || r.Work == d.Taken:
		return false, nil
	}
	hasWork, err := d.p.Repo.Contains(ctx, tip, r.Work)
	return !hasWork, err
}

// takeBackUnmerged makes a person's commits new again if their pull request was merged before it had them.
func (d *Desk) takeBackUnmerged(ctx context.Context, r *store.Record) error {
	merged := r.PR.Pushed
	if r.State != backlog.StateDone || merged == "" || merged == r.Work || merged == d.Taken {
		return nil
	}
	wasTaken, takenErr := d.p.Repo.Contains(ctx, r.Work, d.Taken)
	isLater, laterErr := d.p.Repo.Contains(ctx, d.Taken, merged)
	if wasTaken && isLater {
		d.Taken, d.Seen = merged, merged
	}
	return errors.Join(takenErr, laterErr)
}

// makeRoom readies the record of a task that has landed, or has been reverted, for new work.
func (d *Desk) makeRoom(ctx context.Context, t *backlog.Task, r *store.Record) (err error) {
	if !r.DoneIn(t) {
		if r.State == backlog.StateDone {
			r.ResetForRetry()
		}
		return nil
	}
	if r.Landed == "" || t.ClosedByHand() {
		r.Delivery, err = landing(ctx, d.p, t)
	}
	r.Reopen()
	return err
}

// queue sends work that a person has changed to the gates. The verifier looks again, and what the agent
// left unmet is now the person's to answer for.
func queue(r *store.Record) {
	r.LeaveClosedPR()
	r.Set(backlog.StateQueued, store.Complete, "")
	r.Verification = store.Verification{}
	r.Waived = r.Unmet
	r.Hold = false
}

// Take adds what a person has newly committed to a record's work, whose state stays as it is. Save the desk once the
// record is stored.
func (d *Desk) Take(ctx context.Context, r *store.Record) error {
	tip, err := d.p.NewCommits(ctx, d.Opening)
	if tip == "" {
		return err
	}
	err = d.take(ctx, r, tip)
	if f, conflicts := errors.AsType[*reaper.Finding](err); conflicts {
		return workspace.Refuse("%s", f.Reason)
	}
	return err
}

// take makes the commits up to tip part of the record's work. A *reaper.Finding says that they conflict with it.
func (d *Desk) take(ctx context.Context, r *store.Record, tip string) (err error) {
	work, fork := tip, d.Taken
	if hasOpenWork(r) {
		fork = r.Fork
		work, err = d.joined(ctx, r, tip)
		if err != nil {
			return err
		}
	}
	fork, err = d.forkOf(ctx, work, fork)
	if err != nil {
		return err
	}
	work, err = d.onTopOf(ctx, r, work, fork)
	if err != nil {
		return err
	}
	r.Keep = append(r.Keep, r.Work)
	r.Work, r.Fork = work, fork
	r.NoChange = false
	r.CommitLeftovers()
	d.Taken, d.Seen = tip, tip
	return nil
}

// joined is the person's tip, merged with whatever the task's work has gained since the worktree last had it.
func (d *Desk) joined(ctx context.Context, r *store.Record, tip string) (string, error) {
	repo := d.p.Repo
	hasAll, err := repo.Contains(ctx, tip, r.Work)
	if hasAll || r.Work == d.Taken || err != nil {
		return tip, err
	}
	theirs, err := d.onTopOf(ctx, r, tip, d.Taken)
	if err != nil {
		return "", err
	}
	merge, err := repo.Merge(ctx, r.Work, theirs, d.Taken)
	if err != nil {
		return "", err
	}
	if len(merge.Conflicts) > 0 {
		reason := fmt.Sprintf("your commits conflict with the task's newer work in %s; in %s, type: git merge %s",
			text.List(merge.Conflicts), d.Dir, git.Short(r.Work))
		return "", reaper.Find(store.Conflict, reason, merge.Conflicts...)
	}
	stillHas, err := repo.Contains(ctx, r.Work, d.Taken)
	if err != nil {
		return "", err
	}
	r.Squash = r.Squash || !stillHas // commits that were left out of the work must not come back
	commit := git.Commit{Tree: merge.Tree, Parents: []string{r.Work, theirs}, Message: "Merge " + d.Branch + "\n"}
	return integrate.CommitAsUser(ctx, repo.Author(ctx), commit)
}

// forkOf is what work stands on: fork, or a later commit of base that the person has merged or rebased onto.
func (d *Desk) forkOf(ctx context.Context, work, fork string) (string, error) {
	repo := d.p.Repo
	before, beforeErr := repo.MergeBase(ctx, fork, d.p.BaseRef())
	now, nowErr := repo.MergeBase(ctx, work, d.p.BaseRef())
	if err := errors.Join(beforeErr, nowErr); err != nil || now == before || now == "" || before == "" {
		return fork, err
	}
	isLater, err := repo.Contains(ctx, now, before)
	if !isLater {
		return fork, err
	}
	return now, err
}

// onTopOf is a commit with the files of work that descends from below, as work does unless it rewrote that.
func (d *Desk) onTopOf(ctx context.Context, r *store.Record, work, below string) (string, error) {
	repo := d.p.Repo
	descends, err := repo.Contains(ctx, work, below)
	if descends || err != nil {
		return work, err
	}
	commit, err := repo.ReadCommit(work)
	if err != nil {
		return "", err
	}
	r.Squash = true
	commit = git.Commit{Tree: commit.Tree, Parents: []string{below, work}, Message: commit.Message}
	return integrate.CommitAsUser(ctx, repo.Author(ctx), commit)
}
