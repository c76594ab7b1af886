package runner

import (
	"context"
	"time"

	"autobuild/backlog/store"
	"autobuild/session/agent"
)

// Cut makes a started record say that its session was cut short, having spent what news says.
func Cut(r *store.Record, cause store.Cause, problem string, news store.Holder) {
	outcome := agent.Outcome{}
	outcome.CostUSD, outcome.Estimated, outcome.Tokens.Input = news.CostUSD, true, news.Tokens
	ending{cut: cause, problem: problem, outcome: outcome}.record(r, nil)
}

// snapshots returns a function to call while the agent runs. On a worker it
// records the work so far at intervals, since that machine may be lost with its disk.
func (a *attempt) snapshots(ctx context.Context) func() {
	const patience = 5 * time.Minute
	every, last := time.Duration(a.spec.Config.Fleet.SnapshotSeconds)*time.Second, time.Now()
	return func() {
		if !a.spec.Tethered || time.Since(last) < every {
			return
		}
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		started := a.record
		saved, err := a.slot.Peek(ctx, a.forWorktree())
		fork := started.Fork
		if err == nil && saved.Work != "" {
			fork, err = a.forkOf(ctx, saved)
		}
		// If git could not take the files just now, the record still has the cost and the log sent on.
		_, _ = a.store.Update(started.Task, store.Started, func(r *store.Record) error {
			if err == nil && saved.Work != "" {
				setWork(r, saved, fork)
			}
			return nil
		})
		last = time.Now()
	}
}
