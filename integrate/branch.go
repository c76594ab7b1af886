package integrate

import (
	"context"
	"errors"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
)

// Branch is the Strategy that leaves each task's checked work on its own branch, for review.
type Branch struct {
	Project *workspace.Project
	Events  event.Sink
}

// SharedLane implements Strategy. People merge in any order, so each task is checked by itself.
func (Branch) SharedLane() bool { return false }

// Onto implements Strategy. It is base, or the work in review that the task depends on.
func (s Branch) Onto(ctx context.Context, base workspace.Snapshot, task string) (string, error) {
	parents, err := ParentsInReview(ctx, s.Project, base, task)
	if len(parents) == 0 || err != nil {
		return base.Base, err
	}
	if len(parents) == 1 {
		enough, err := ServesAlone(s.Project, base, task, parents[0].Landed)
		if enough || err != nil {
			return parents[0].Landed, err
		}
	}
	onto := base.Base
	for _, r := range parents {
		onto, err = join(ctx, s.Project.Repo, onto, r)
		if err != nil {
			return "", err
		}
	}
	return onto, nil
}

// Parents implements Strategy. There is only one, since a forge's rebase would drop a merge, and the stamp with it.
func (s Branch) Parents(ctx context.Context, m Merge) ([]string, error) {
	r := m.Record
	if r.PR.Theirs == "" { // a branch that a person has pushed to is only added to
		squash, err := m.mustSquash(ctx, s.Project, false)
		if squash || err != nil {
			return []string{m.Onto}, err
		}
	}
	work, err := m.work(ctx)
	if err == nil && m.Tainted {
		work, err = s.flatten(ctx, m)
	}
	if err != nil {
		return nil, err
	}
	upToDate, err := s.Project.Repo.Contains(ctx, work, m.Onto)
	if upToDate || err != nil {
		return []string{work}, err
	}
	message := "Merge " + r.Base + " into " + r.Branch() + "\n"
	work, err = CommitAsUser(ctx, m.Author, git.Commit{Tree: m.Tree, Parents: []string{work, m.Onto}, Message: message})
	return []string{work}, err
}

// flatten makes one commit of all that has been done since the last push, for a branch that is only added to.
// Its tree is the one that the gates have seen.
func (s Branch) flatten(ctx context.Context, m Merge) (string, error) {
	r, repo := m.Record, s.Project.Repo
	commit := git.Commit{Tree: m.Tree, Parents: []string{m.Onto}}
	commit.Message = Subject(s.Project.Config, r.Task, "Update "+r.Branch())
	followsPush, pushErr := repo.Contains(ctx, r.Work, r.PR.Pushed)
	upToDate, ontoErr := repo.Contains(ctx, r.PR.Pushed, m.Onto)
	switch {
	case pushErr != nil || ontoErr != nil:
		return "", errors.Join(pushErr, ontoErr)
	case followsPush && upToDate:
		commit.Parents = []string{r.PR.Pushed}
	case followsPush:
		commit.Parents = []string{r.PR.Pushed, m.Onto}
	}
	return CommitAsUser(ctx, m.Author, commit)
}

// Deliver implements Strategy. Its lanes are not shared, so it is given one candidate.
func (s Branch) Deliver(ctx context.Context, batch []*Candidate) error {
	p, c := s.Project, batch[0]
	r := *c.Record // the candidate's stays as it is, unless this succeeds
	tip, err := p.Repo.Resolve(r.BranchRef())
	if err != nil {
		return err
	}
	checkedOut, err := p.Pool.CheckedOutElsewhere(ctx)
	if err != nil {
		return err
	}
	if !r.Undo && tip != c.BranchTip {
		return ErrMoved
	}
	var move []git.Update
	if !checkedOut[r.BranchRef()] {
		move = append(move, git.Update{Ref: r.BranchRef(), Old: tip, New: c.Commit})
	}
	message := "passed its checks, and is on the branch " + r.Branch()
	if r.Closes() {
		message = "nothing to change; the branch " + r.Branch() + " only marks it done"
	}
	noteDelivery(&r, c, s.Events, event.Event{Kind: event.InReview, Message: message})
	r.Set(backlog.StateReview, "", "")
	r.Keep = append(r.Keep, r.Work, tip)
	r.Work, r.Fork = c.Commit, c.Onto
	r.Squash = false
	r.CommitLeftovers()
	if err := p.Append(&r, store.Verdict, move...); err != nil && !errors.Is(err, store.ErrStale) {
		if moved, _ := c.BranchMoved(p.Repo); moved { // if git cannot tell, err says why
			return ErrMoved
		}
		return err
	}
	*c.Record = r
	crash.Point("review-recorded")
	return nil
}

// Sync implements Strategy. Branches stay on this machine.
func (Branch) Sync(context.Context, bool) (Progress, error) { return Progress{}, nil }
