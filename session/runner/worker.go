package runner

import (
	"context"
	"time"

	"autobuild/backlog/store"
	"autobuild/session"
)

// Cut makes a started record say that its session was cut short, having spent what news says.
func Cut(r *store.Record, cause store.Cause, problem string, news store.Holder) {
	end := session.Ending{Cut: cause, Problem: problem}
	end.CostUSD, end.Estimated = news.CostUSD, true
	end.Tokens.Input = news.Tokens
	recordEnding(r, end, nil)
}

// snapshots returns a function to call while the agent runs. On a worker it
// records the work so far at intervals, since that machine may be lost with its disk.
func (a *attempt) snapshots(ctx context.Context) func() {
	const patience = 5 * time.Minute
	every := time.Duration(a.spec.Config.Fleet.SnapshotSeconds) * time.Second
	last := time.Now()
	return func() {
		if !a.spec.Tethered || time.Since(last) < every {
			return
		}
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		a.snapshot(ctx)
		last = time.Now()
	}
}

// snapshot records the work so far. If that fails, the next one makes up for it.
func (a *attempt) snapshot(ctx context.Context) {
	saved, err := a.slot.Peek(ctx, a.forWorktree())
	var fork string
	if err == nil && saved.Work != "" {
		saved, err = a.withoutCredentials(ctx, saved)
	}
	if err == nil && saved.Work != "" {
		fork, err = a.forkOf(ctx, saved)
	}
	// Even if git could not take the files just now, a new record has the cost and the log sent on.
	_, _ = a.store.Update(a.record.Task, store.Started, func(r *store.Record) error {
		if err == nil && saved.Work != "" {
			setWork(r, saved, fork)
		}
		return nil
	})
}
