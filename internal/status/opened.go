package status

import (
	"context"
	"errors"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// noteOpened says of each task that a person has opened where that is, and what comes next.
func (s *Overview) noteOpened(ctx context.Context, p *workspace.Project) (err error) {
	for task, o := range p.Openings() {
		if i, found := s.Snapshot.Index(task); found {
			err = errors.Join(err, s.Tasks[i].noteOpening(ctx, p, o))
		}
	}
	return err
}

func (r *Row) noteOpening(ctx context.Context, p *workspace.Project, o *store.Opening) error {
	if o.Usable() {
		r.Worktree = o.Dir
	}
	tip, tipErr := p.Repo.Resolve(o.BranchRef())
	newer, newerErr := p.NewCommits(ctx, o)
	if err := errors.Join(tipErr, newerErr); err != nil {
		return err
	}
	isWork := r.Record != nil && tip == r.Record.Work
	r.NewCommits = newer != "" && !isWork
	awaitsPerson := r.State == backlog.StateHeld || r.State.Failed() && r.Cause != store.HeldForReview
	switch {
	case r.State == backlog.StateInProgress, r.State == backlog.StateInvalid, r.Task.Status.Held(), r.ClosedByHand:
	case r.State == backlog.StateWaiting:
	case r.NewCommits && p.Request != "" && r.State == backlog.StateDone:
		r.Reason = "you have committed on " + o.Branch + ", and only a run that is not done takes that"
	case r.NewCommits:
		r.Reason, r.Next = "you have committed in its worktree, and the next run checks that", p.CarryOn()
	case awaitsPerson && p.PersonHas(r.ID):
		step := "commit"
		if r.Cause == store.Conflict && o.Seen == o.Taken {
			step = "merge " + strings.TrimPrefix(strings.TrimPrefix(p.BaseRef(), "refs/heads/"), "refs/remotes/")
		}
		r.Reason += "; " + step + " in its worktree, or hand it back with: autobuild retry " + text.Quote(r.ID)
	case r.Next == "git merge "+text.Quote(o.Branch) && !isWork:
		checked := git.Short(r.Record.Work)
		r.Reason = "its checked work is commit " + checked + ", and the branch in its worktree is not there"
		r.Next = "git merge " + checked
	}
	return nil
}
