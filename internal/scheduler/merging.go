package scheduler

import (
	"context"
	"errors"
	"math"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/integrate/queue"
	"autobuild/reaper"
	"autobuild/session/sandbox"
)

// merging is the loop's side of the merge queue.
type merging struct {
	queue  *queue.Queue // nil until the loop serves
	ended  bool
	queued map[string]bool // the tasks that are in it

	parked    map[string]string // by task whose work must wait, the record that says so
	refusedAt map[string]string // by task, the base onto which the remote refused its work
	retriedAt time.Time         // when work that something was in the way of was last tried

	inOutage bool           // the checks fail for a cause that may be no task's
	activity queue.Activity // as the queue last heard it
}

func (m *merging) isParked(r *store.Record) bool { return m.parked[r.Task] == r.ID }

// look has the queue read base and the records again.
func (m *merging) look() {
	if m.queue != nil {
		m.queue.Refresh()
	}
}

func (l *loop) startQueue(ctx, background context.Context) {
	l.merging.queue = queue.New(l.p, queue.Options{
		Strategy: l.strategy,
		Gates:    reaper.CandidateGates(),
		Checker:  l.checker,
		Listener: listener{l, ctx},
		Events:   l.Events,
	})
	l.jobs.Go(func() {
		err := l.merging.queue.Run(background)
		l.mail.Post(func() error { return l.queueEnded(background, err) })
	})
}

func (l *loop) queueEnded(background context.Context, err error) error {
	l.merging.ended = true
	l.merging.inOutage = false
	clear(l.merging.queued)
	if halt, ok := errors.AsType[reaper.Halt](err); ok {
		l.halt(halt.Error())
		return nil
	}
	if errors.Is(err, sandbox.ErrCannotStart) {
		l.halt(err.Error())
		return nil
	}
	if background.Err() != nil {
		return nil
	}
	if full := l.p.Pool.CheckDisk(); full != nil {
		l.halt(full.Error())
		return nil
	}
	return err
}

// submit hands the queue the work that has passed the gates. lastLook says that the run is about to end.
func (l *loop) submit(ctx context.Context, b *board, lastLook bool) {
	const retryEvery = 3 * time.Second
	m := &l.merging
	if m.ended || l.shutdown.stopping {
		return
	}
	retryDue := time.Since(m.retriedAt) > retryEvery && !l.isRetrying()
	retry := len(m.parked) > 0 && (lastLook || retryDue)
	if retry {
		m.retriedAt = time.Now()
	}
	for _, r := range b.finished {
		if m.queued[r.Task] {
			continue
		}
		if gate, _ := l.gates.Stopping(r); gate != nil {
			continue
		}
		if m.isParked(r) && !l.mayUnpark(ctx, r, retry, lastLook) {
			continue
		}
		delete(m.parked, r.Task)
		m.queued[r.Task] = true
		m.queue.Submit(r)
	}
}

// mayUnpark reports whether what kept a record's work waiting may be gone.
func (l *loop) mayUnpark(ctx context.Context, r *store.Record, retry, lastLook bool) bool {
	switch {
	case r.Cause == store.RedBase:
		return l.redAt != l.base.Base
	case r.Cause == store.Refused:
		return l.merging.refusedAt[r.Task] != l.base.Base
	case r.Cause == store.HostRefused: // the settings are read once for each run
		return false
	case !retry, lastLook && len(r.Files) == 0:
		return false
	}
	return !integrate.StillInTheWay(ctx, l.p, r.Files)
}

// isRetrying reports whether work that had to wait is being tried again. Tries that took turns
// would never let the run rest.
func (l *loop) isRetrying() bool {
	for task := range l.merging.queued {
		if r := l.records[task]; r != nil && r.Cause == store.InTheWay {
			return true
		}
	}
	return false
}

// reportActivity tells the queue how many sessions run, and how long it may wait for checks that are down.
func (l *loop) reportActivity() {
	now := queue.Activity{Sessions: len(l.attempts.running), Patience: longOutage}
	switch {
	case l.ReapOnly, l.shutdown.begun(), l.overtime(time.Now()) != nil:
		now.Patience = 0
	case l.Wait:
		now.Patience = math.MaxInt64
	}
	if now != l.merging.activity {
		l.merging.activity = now
		l.merging.queue.SetActivity(now)
	}
}

// baseMoved hears, on the queue's goroutine, that a landing has moved base.
func (l *loop) baseMoved(from, to string) {
	l.mail.Post(func() (err error) {
		if l.seenTip == from {
			l.seenTip = to
		}
		if l.base.Base == from {
			l.base.Base = to
			l.base.Backlog, err = l.p.Tasks.At(to)
		}
		return err
	})
}

// listener carries the queue's news to the loop's goroutine.
type listener struct {
	*loop
	ctx context.Context
}

func (l listener) Left(r *store.Record, f *reaper.Finding) {
	l.mail.Post(func() error {
		delete(l.merging.queued, r.Task)
		if f != nil && reaper.NeedsInquiry(r, f) {
			return l.openInquiry(r, f)
		}
		if f != nil && f.Cause == store.NothingToChange {
			return l.lookAgain(l.ctx, r, f)
		}
		if f != nil {
			if err := l.judge(l.ctx, r, f); err != nil {
				return err
			}
			// The queue may have seen a newer base, and the repair must start from its text.
			_, err := l.catchUp(l.ctx)
			return err
		}
		if _, err := l.look(l.ctx); err != nil {
			return err
		}
		l.remote.hurry(r)
		return l.refresh(r.Task)
	})
}

func (l listener) ChecksUnreliable(unreliable bool) {
	l.mail.Post(func() error {
		l.merging.inOutage = unreliable
		return nil
	})
}
