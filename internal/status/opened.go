package status

import (
	"context"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// noteOpened says of each task that a person has opened where that is, and what comes next.
func (s *Overview) noteOpened(ctx context.Context, p *workspace.Project) error {
	for task, o := range p.Openings() {
		i, found := s.Snapshot.Index(task)
		if !found {
			continue
		}
		row := &s.Tasks[i]
		if o.Usable() {
			row.Worktree = o.Dir
		}
		tip, err := p.NewCommits(ctx, o)
		if err != nil {
			return err
		}
		r := row.Record
		isNew := tip != "" && (r == nil || tip != r.Work)
		awaitsPerson := row.State == backlog.StateHeld || row.State.Failed()
		switch {
		case row.State == backlog.StateInProgress, row.Task.Status.Held(), row.ClosedByHand:
		case isNew:
			row.Reason, row.Next = "you have committed in its worktree, and the next run checks that", p.CarryOn()
		case awaitsPerson && p.PersonHas(task):
			step := "commit"
			if row.Cause == store.Conflict && o.Seen == o.Taken {
				step = "merge " + strings.TrimPrefix(strings.TrimPrefix(p.BaseRef(), "refs/heads/"), "refs/remotes/")
			}
			row.Reason += "; " + step + " in its worktree, or hand it back with: autobuild retry " + text.Quote(row.ID)
		case row.State == backlog.StateReview && row.Next == "git merge "+text.Quote(row.Branch) && o.Taken != r.Work:
			row.Next = "git merge " + git.Short(r.Work) // the branch could not follow
		}
	}
	return nil
}
