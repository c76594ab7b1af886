package queue

import (
	"context"
	"slices"
	"sync"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/mailbox"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/reaper/proof"
)

// Listener hears from the queue, on the queue's goroutine.
type Listener interface {
	// Left says that work has left the queue. With no finding it was delivered, or is no longer wanted.
	Left(r *store.Record, f *reaper.Finding)
	// ChecksUnreliable says whether the checks fail for a cause that may be no task's, so that no session should start.
	ChecksUnreliable(unreliable bool)
}

// Options are what a queue works with.
type Options struct {
	Strategy integrate.Strategy
	Gates    []reaper.Gate // every candidate must pass them
	Checker  reaper.Checker
	Listener Listener
	Events   event.Sink
}

// Queue is the merge queue.
type Queue struct {
	Options

	p      *workspace.Project
	mail   *mailbox.Mailbox
	prover *proof.Prover

	// The rest belongs to Run's goroutine.
	author       git.Author
	hooks        []string
	lanes        []*lane
	jobs         map[*job]bool
	running      sync.WaitGroup // the jobs' goroutines
	pace         pace
	history      history
	activity     Activity
	interference interference
	lastDelivery time.Time
}

// New makes a queue. Run works it.
func New(p *workspace.Project, options Options) *Queue {
	passes := reaper.Passes{Dir: PassesDir(p), Config: p.Config}
	return &Queue{
		prover:  proof.New(p, options.Checker, passes),
		Options: options,
		p:       p,
		mail:    mailbox.New(),
		jobs:    map[*job]bool{},
		pace:    newPace(p.Config.MaxParallelChecks, p.Config.MaxQueueWindow),
		history: history{
			passes: passes,
		},
	}
}

// Submit queues a task's finished work. The listener hears of it exactly once, unless Run ends first.
func (q *Queue) Submit(r *store.Record) {
	q.mail.Post(func() error {
		if len(q.lanes) == 0 || !q.Strategy.SharedLane() {
			q.lanes = append(q.lanes, &lane{})
		}
		l := q.lanes[len(q.lanes)-1]
		copied := *r
		copied.CheckRuns = nil
		l.entries = append(l.entries, &entry{record: &copied})
		return nil
	})
}

// Refresh has the queue read base and its tasks' records again, after someone else may have changed them.
func (q *Queue) Refresh() {
	q.mail.Post(func() error {
		for _, l := range q.lanes {
			if _, err := q.dropStale(l, slices.Clone(l.entries)); err != nil {
				return err
			}
			base, err := q.p.Repo.Resolve(q.p.BaseRef())
			if err != nil {
				return err
			}
			if base != l.base.Base {
				q.restart(l)
			}
		}
		return nil
	})
}

// Run works the queue until ctx ends or it cannot go on. No check outlives it.
func (q *Queue) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer q.running.Wait()
	defer cancel()
	hooks, err := q.p.Pool.Hooks(ctx, reaper.CommitHooks...)
	if err != nil {
		return err
	}
	q.author, q.hooks = q.p.Repo.Author(ctx), hooks
	defer status.PostQueue(q.p, nil)
	var nextPost <-chan time.Time
	for ctx.Err() == nil {
		if nextPost == nil {
			nextPost = time.After(postEvery)
		}
		if err := q.mail.Deliver(); err != nil {
			return err
		}
		acted, err := q.step(ctx)
		if err != nil {
			return err
		}
		if !acted {
			nextPost = q.waitForMail(ctx, nextPost)
		}
	}
	return ctx.Err()
}

// step makes one move, if there is one to make.
func (q *Queue) step(ctx context.Context) (acted bool, err error) {
	q.lanes = slices.DeleteFunc(q.lanes, func(l *lane) bool { return len(l.entries) == 0 })
	if len(q.lanes) == 0 {
		q.endInterference()
	}
	if err := q.haltAfterLongOutage(); err != nil {
		return false, err
	}
	all := q.overall()
	for _, l := range q.lanes {
		m := decide(q.viewOf(l, all))
		mustWait := m.verb == recheck && time.Now().Before(q.interference.retryAt)
		if m.verb != wait && !mustWait {
			return true, q.play(ctx, l, m)
		}
	}
	return false, nil
}

// overall is the part of a view that is the same for every lane.
func (q *Queue) overall() view {
	v := view{window: q.pace.window, slots: q.pace.slots, running: len(q.jobs)}
	v.quiet = slices.ContainsFunc(q.lanes, func(l *lane) bool { return l.entries[0].stage.hasFailed() })
	for j := range q.jobs {
		v.ending = v.ending || j.cancelled
	}
	return v
}

// viewOf completes the overall view for one lane.
func (q *Queue) viewOf(l *lane, v view) view {
	for _, e := range l.entries {
		if e.stage == checking {
			v.fresh = q.pace.fresh(time.Since(e.since))
		}
		if e.stage == failed && !slices.Contains(v.stages, failed) {
			v.hung = e.failure != nil && e.failure.TimedOut
		}
		v.stages = append(v.stages, e.stage)
	}
	return v
}

// play carries out a move.
func (q *Queue) play(ctx context.Context, l *lane, m move) error {
	switch m.verb {
	case build:
		return q.build(ctx, l, m.at)
	case check:
		q.check(ctx, l, m.at)
	case recheck:
		return q.recheck(ctx, l)
	case recall:
		l.entries[m.at].cancel()
		l.entries[m.at].stage = built
	case discard:
		q.discard(l, m.at)
	case deliver:
		return q.deliver(ctx, l, m.at+1)
	case wait:
	}
	return nil
}
