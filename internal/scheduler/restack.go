package scheduler

import (
	"context"
	"errors"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/config"
	"autobuild/internal/event"
)

// restack queues the branches in review whose parents have been amended. Pull requests are followed by their sync.
func (l *loop) restack(ctx context.Context) error {
	if l.p.Config.Integration != config.ModeBranch {
		return nil
	}
	for _, known := range store.Sorted(l.records) {
		if l.p.Own(known) == nil {
			continue
		}
		behind, err := integrate.LeftBehind(ctx, l.p, l.base, known)
		if err != nil {
			return err
		}
		if behind {
			if err := l.requeue(*known); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loop) requeue(r store.Record) error {
	r.Set(backlog.StateQueued, store.Complete, "")
	if err := l.p.Append(&r, store.Verdict); err != nil && !errors.Is(err, store.ErrStale) {
		return err
	}
	l.Events.Say(event.Note, r.Task, "what it was built on has changed, so it is merged and checked again")
	return l.refresh(r.Task)
}
