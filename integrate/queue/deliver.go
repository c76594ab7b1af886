package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// deliver hands the strategy the first n entries of a lane, the last of which has passed.
func (q *Queue) deliver(ctx context.Context, l *lane, n int) error {
	batch := slices.Clone(l.entries[:n])
	if dropped, err := q.dropStale(l, batch); dropped || err != nil {
		return err
	}
	var candidates []*integrate.Candidate
	for at, e := range batch {
		if moved, err := e.candidate.BranchMoved(q.p.Repo); moved || err != nil {
			q.discard(l, at)
			return err
		}
		candidates = append(candidates, e.candidate)
	}
	if held, err := q.holdForReview(ctx, l, batch); held || err != nil {
		return err
	}
	if err := q.issueReceipts(context.WithoutCancel(ctx), l, n); err != nil {
		return err
	}
	q.shareProof(batch)
	// Once begun, a delivery is finished: it is short, and half of one is worse.
	if err := q.Strategy.Deliver(context.WithoutCancel(ctx), candidates); err != nil {
		return q.undelivered(l, batch, err)
	}
	q.lastDelivery = time.Now()
	if q.Strategy.SharedLane() {
		if err := l.moveTo(q.p, candidates[n-1].Commit); err != nil {
			return err
		}
	}
	l.entries = l.entries[n:]
	q.pace.landed(n)
	for _, e := range batch {
		e.cancel()
		q.Listener.Left(e.record, nil)
	}
	return nil
}

// moveTo notes that the lane's own work has taken base to a commit.
func (l *lane) moveTo(p *workspace.Project, commit string) (err error) {
	l.onto, l.base.Base = commit, commit
	l.base.Backlog, err = p.Tasks.At(commit)
	return err
}

// undelivered acts on why a batch could not be delivered. It returns what the queue cannot deal with.
func (q *Queue) undelivered(l *lane, batch []*entry, err error) error {
	obstacle, isBlocked := errors.AsType[*integrate.Obstacle](err)
	_, isRefused := errors.AsType[integrate.Refusal](err)
	switch {
	case isBlocked:
		q.park(l, batch, obstacle)
	case isRefused && len(batch) > 1: // one at a time, to see whose work it is
		q.pace.window = 1
		q.discard(l, 1)
	case isRefused:
		r := batch[0].record
		f := reaper.Find(store.Refused, fmt.Sprintf("%s refuses its work: %v", q.p.Config.Remote, err))
		f.Against = l.onto
		f.Unproved = r.Cause != store.Refused || q.lastDelivery.Before(r.Time)
		q.remove(l, batch[0], f)
	case errors.Is(err, integrate.ErrMoved):
		q.restart(l)
	default:
		return err
	}
	return nil
}

// park takes out the entries that an obstacle is in the way of, so that the others can pass them.
func (q *Queue) park(l *lane, batch []*entry, o *integrate.Obstacle) {
	blocked := map[*entry]*integrate.Obstacle{}
	for _, e := range batch { // first, since removing an entry discards the candidates behind it
		if own := q.partInTheWay(o, e.candidate); own != nil {
			blocked[e] = own
		}
	}
	if len(blocked) == 0 {
		blocked[batch[0]] = o
	}
	for _, e := range batch {
		if own := blocked[e]; own != nil {
			q.remove(l, e, reaper.Find(store.InTheWay, own.Error(), own.Files...))
		}
	}
}

// partInTheWay is the part of an obstacle that concerns one candidate, or nil if none does.
func (q *Queue) partInTheWay(o *integrate.Obstacle, c *integrate.Candidate) *integrate.Obstacle {
	changes, err := q.p.Repo.Diff(c.Onto, c.Commit)
	if err != nil || len(o.Files) == 0 { // in doubt it waits
		return o
	}
	own := slices.DeleteFunc(git.Paths(changes), func(name string) bool { return !slices.Contains(o.Files, name) })
	if len(own) == 0 {
		return nil
	}
	return &integrate.Obstacle{Files: own, Cause: o.Cause}
}
