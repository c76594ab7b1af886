package byhand

import (
	"context"
	"fmt"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// refuseOnReverted returns a *reaper.Finding if the commits up to tip were made on a landing that base has since lost.
// They would land without it, and the task would be done without its work.
func (d *Desk) refuseOnReverted(ctx context.Context, t *backlog.Task, tip string) error {
	p := d.p
	if t.Status == backlog.Done {
		return nil
	}
	fork, err := p.Repo.MergeBase(ctx, tip, p.BaseRef())
	if fork == "" || err != nil {
		return err
	}
	wasDone, err := p.DoneAt(fork, t.ID)
	if wasDone == nil {
		return err
	}
	const reason = "your commits were made on its landed work, which has since been reverted; in %s, type: git merge %s"
	return reaper.Find(store.Conflict, fmt.Sprintf(reason, d.Dir, text.Quote(p.BaseRef())))
}
