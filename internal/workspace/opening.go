package workspace

import (
	"context"

	"autobuild/backlog"
	"autobuild/backlog/store"
)

// NewCommits is the tip of what a person has committed in an opened worktree since it was last looked at, or "".
// A branch that was only moved back, or to base, has none: that is how one begins to redo a commit.
func (p *Project) NewCommits(ctx context.Context, o *store.Opening) (string, error) {
	if o == nil || !o.Ready {
		return "", nil
	}
	tip, err := p.Repo.Resolve(o.BranchRef())
	if tip == "" || tip == o.Seen {
		return "", err
	}
	own, err := p.Repo.Run(ctx, "rev-list", "--max-count=1", "--ignore-missing", tip, "^"+o.Seen, "^"+p.BaseRef(), "--")
	if own == "" {
		return "", err
	}
	return tip, err
}

// HeldOpen is the reason of a task that would be ready, if no person had it open.
const HeldOpen = "you have it open"

// holdOpened keeps the tasks that a person has opened from being ready for a session.
func (p *Project) holdOpened(b *backlog.Backlog, standings []backlog.Standing) {
	for task := range p.Openings() {
		i, found := b.Index(task)
		if found && standings[i].State == backlog.StateTodo && p.PersonHas(task) {
			standings[i] = backlog.Standing{State: backlog.StateHeld, Reason: HeldOpen}
		}
	}
}
