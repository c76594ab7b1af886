package integrate

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/mailbox"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/worktree"
)

// errMoved means that what a candidate was built on is no longer the tip.
var errMoved = errors.New("base has moved")

// Listener hears from the queue, on the queue's goroutine.
type Listener interface {
	// Moved says that the queue has moved the base branch.
	Moved(from, to string)
	// Left says that work has left the queue. With no finding it was delivered, or is no longer wanted.
	Left(r *store.Record, f *reaper.Finding)
	// InDoubt says whether the checks fail for a cause that may be no task's, so that no session should start.
	InDoubt(doubt bool)
}

// entry is a task's finished work.
type entry struct {
	record   *store.Record
	stage    stage
	cand     *candidate
	job      *job
	failure  *worktree.Failure // what made it failed
	crowded  bool              // other checks ran beside the one that failed
	flaky    string
	commands []string  // of its latest check
	since    time.Time // when its check began, or the recalled one whose place that took
}

// lane is a line of entries, each built on the one ahead. All tasks share one
// when they land on base. For review, each has its own.
type lane struct {
	entries []*entry
	base    workspace.Snapshot
	onto    string // what the head is built on; "" until it has been looked up
}

// Queue is the merge queue.
type Queue struct {
	p        *workspace.Project
	gates    []reaper.Gate
	checker  reaper.Checker
	listener Listener
	events   event.Sink
	mail     *mailbox.Mailbox

	// These belong to Run's goroutine.
	passes   reaper.Passes
	lastGood string                   // the latest candidate that passed
	passedAt map[string]string        // by command, the latest that passed it
	lastPush time.Time                // the latest that the remote took
	records  map[string]*store.Record // as the latest retrial read them
	activity Activity
	trail    trail
	doubt    doubt
	author   git.Author
	hooks    []string
	pace     pace
	lanes    []*lane
	jobs     map[*job]bool
	wg       sync.WaitGroup
}

// NewQueue makes a queue. Run works it.
func NewQueue(p *workspace.Project, gates []reaper.Gate, checker reaper.Checker, listener Listener, events event.Sink) *Queue {
	return &Queue{
		p: p, gates: gates, checker: checker, listener: listener, events: events, mail: mailbox.New(),
		passes: reaper.Passes{Dir: PassesDir(p), Config: p.Config},
		pace:   newPace(p.Config.MaxParallelChecks, p.Config.MaxQueueWindow), jobs: map[*job]bool{},
		passedAt: map[string]string{},
	}
}

// PassesDir holds the passes of the open run. A later run may have other tools, so it starts with none.
func PassesDir(p *workspace.Project) string { return p.RunPath(p.Config.BaseBranch, "passed") }

func (q *Queue) forReview() bool { return q.p.Config.Integration != config.ModeAutoMerge }

// Submit queues a task's finished work. The listener hears of it exactly once, unless Run ends first.
func (q *Queue) Submit(r *store.Record) {
	q.mail.Post(func() error {
		if len(q.lanes) == 0 || q.forReview() {
			q.lanes = append(q.lanes, &lane{})
		}
		l := q.lanes[len(q.lanes)-1]
		copied := *r
		copied.CheckRuns = nil
		l.entries = append(l.entries, &entry{record: &copied})
		return nil
	})
}

// Look has the queue read base and its tasks' records again, after someone else may have changed them.
func (q *Queue) Look() {
	q.mail.Post(func() error {
		for _, l := range q.lanes {
			if _, err := q.dropStale(l, slices.Clone(l.entries)); err != nil {
				return err
			}
			if base, err := q.p.Repo.Resolve(q.p.BaseRef()); err != nil {
				return err
			} else if base != l.base.Base {
				q.restart(l)
			}
		}
		return nil
	})
}

// Run works the queue until ctx ends or it cannot go on. No check outlives it.
func (q *Queue) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer q.wg.Wait()
	defer cancel()
	hooks, err := commitHooks(ctx, q.p.Repo)
	if err != nil {
		return err
	}
	q.author, q.hooks = q.p.Repo.Author(ctx), hooks
	defer status.PostQueue(q.p, nil)
	var due <-chan time.Time // when the stages are next posted
	for ctx.Err() == nil {
		if due == nil {
			due = time.After(postEvery)
		}
		if err := q.mail.Deliver(); err != nil {
			return err
		}
		if acted, err := q.step(ctx); err != nil {
			return err
		} else if !acted {
			due = q.rest(ctx, due)
		}
	}
	return ctx.Err()
}

// step makes one move, if there is one to make.
func (q *Queue) step(ctx context.Context) (bool, error) {
	q.lanes = slices.DeleteFunc(q.lanes, func(l *lane) bool { return len(l.entries) == 0 })
	if len(q.lanes) == 0 {
		q.endDoubt()
	}
	if err := q.giveUp(); err != nil {
		return false, err
	}
	quiet := slices.ContainsFunc(q.lanes, func(l *lane) bool { s := l.entries[0].stage; return s == failed || s == confirming })
	ending := false
	for j := range q.jobs {
		ending = ending || j.cancelled
	}
	for _, l := range q.lanes {
		v := view{window: q.pace.window, slots: q.pace.slots, running: len(q.jobs), quiet: quiet}
		for _, e := range l.entries {
			if e.stage == checking {
				v.fresh = !ending && q.pace.fresh(time.Since(e.since))
			}
			if e.stage == failed && !slices.Contains(v.stages, failed) {
				v.hung = e.failure.TimedOut
			}
			v.stages = append(v.stages, e.stage)
		}
		switch m := decide(v); m.verb {
		case build:
			return true, q.build(ctx, l, m.at)
		case check:
			q.check(ctx, l, m.at)
		case confirm:
			if time.Now().Before(q.doubt.retryAt) {
				continue
			}
			return true, q.confirm(ctx, l)
		case recall:
			l.entries[m.at].cancel()
			l.entries[m.at].stage = built
		case discard:
			q.discard(l, m.at)
		case land:
			return true, q.land(ctx, l, m.at+1)
		case wait:
			continue
		}
		return true, nil
	}
	return false, nil
}

// discard cancels and forgets the candidates from one on. Their tasks are not to blame.
func (q *Queue) discard(l *lane, from int) {
	for _, e := range l.entries[from:] {
		e.cancel()
		if e.commands != nil { // its log may show another task's failure
			_ = os.Remove(logPath(e.record, reaper.CheckLog))
		}
		*e = entry{record: e.record}
	}
}

// restart builds the whole lane again, on whatever base now is.
func (q *Queue) restart(l *lane) {
	q.discard(l, 0)
	l.onto, q.doubt.retryAt = "", time.Time{}
}

// remove takes an entry out of its lane, and tells the listener why.
func (q *Queue) remove(l *lane, e *entry, f *reaper.Finding) {
	at := slices.Index(l.entries, e)
	e.cancel()
	q.discard(l, at+1)
	l.entries = slices.Delete(l.entries, at, at+1)
	q.listener.Left(e.record, f)
}

// dropStale removes the entries whose record a person has changed, and reports whether there were any.
func (q *Queue) dropStale(l *lane, entries []*entry) (dropped bool, err error) {
	for _, e := range entries {
		now, err := q.p.Record(e.record.Task)
		if err != nil {
			return dropped, err
		}
		if now == nil || now.ID != e.record.ID {
			q.remove(l, e, nil)
			dropped = true
		}
	}
	return dropped, nil
}

func (q *Queue) build(ctx context.Context, l *lane, at int) (err error) {
	e := l.entries[at]
	if l.onto == "" {
		if l.base, err = q.p.Snapshot(); err == nil {
			l.onto, err = Onto(ctx, q.p, l.base, e.record.Task)
		}
	}
	onto := l.onto
	if at > 0 {
		onto = l.entries[at-1].cand.commit
	}
	if err == nil {
		e.cand, err = q.candidate(ctx, l.base, e.record, onto)
	}
	finding, refused := errors.AsType[*reaper.Finding](err)
	if refused && at > 0 { // only what is wrong with it on base itself is its fault
		onto = l.onto
		_, err = q.merge(ctx, l.base, e.record, onto)
		if finding, refused = errors.AsType[*reaper.Finding](err); err == nil {
			e.stage = stuck
			return nil
		}
	}
	switch {
	case refused && finding.Cause == store.Withdrawn:
		q.remove(l, e, nil)
	case refused:
		finding.Against = onto
		q.remove(l, e, finding)
	case err != nil:
		return err
	default:
		e.stage = built
	}
	return nil
}
