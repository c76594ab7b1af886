package queue

import (
	"context"
	"time"
)

// job is a running check. It holds a slot until it has ended, even once cancelled.
type job struct {
	cancel       context.CancelFunc
	cancelled    bool
	crowded      bool // other checks have run beside it
	withSessions bool // sessions have
	start        time.Time
}

// afterJob is what a job leaves for the queue's goroutine to do.
type afterJob func(*job) error

// cancel stops the entry's job, if it has one.
func (e *entry) cancel() {
	if e.job == nil {
		return
	}
	e.job.cancel()
	e.job.cancelled = true
	e.job = nil
}

// start runs work for an entry in the background. What it leaves to do is dropped if the entry has moved on.
func (q *Queue) start(ctx context.Context, e *entry, work func(context.Context) afterJob) {
	ctx, cancel := context.WithCancel(ctx)
	j := &job{cancel: cancel, start: time.Now().UTC(), withSessions: q.activity.Sessions > 0}
	for other := range q.jobs {
		other.crowded, j.crowded = true, true
	}
	e.job = j
	q.jobs[j] = true
	q.running.Go(func() {
		after := work(ctx)
		q.mail.Post(func() error {
			delete(q.jobs, j)
			if e.job != j {
				return nil
			}
			e.cancel()
			return after(j)
		})
	})
}
