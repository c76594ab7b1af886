package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/text"
)

// follower follows one remote attempt. It holds the task's claim as a runner would, and puts the worker's news there.
type follower struct {
	*Fleet
	started *store.Record
	job     *Ref
	ticket  Ticket
	claim   *store.Lease
	logs    logMirror
	worker  string // the one that has been announced

	stale    bool      // the remote may know more than job does
	deadline time.Time // for the worker's last push; zero until the session is ending
	problem  string    // why the workflow failed
}

func (f *Fleet) newFollower(r *store.Record, job *Ref, claim *store.Lease) *follower {
	_ = os.MkdirAll(r.Session.Dir, 0o777) // it is for the logs, which never fail a job
	s := &follower{Fleet: f, started: r, job: job, ticket: f.ticket(job), claim: claim}
	s.logs.path = func(name string) string { return filepath.Join(r.Session.Dir, name) }
	s.show(News{})
	return s
}

// show puts news where status reads it, and logs a new worker.
func (s *follower) show(news News) {
	if news.Worker == "" {
		news.Activity = "waiting for a worker"
	} else if news.Worker != s.worker {
		s.worker = news.Worker
		s.events.Say(event.Note, s.started.Task, "on worker "+text.Line(news.Worker))
	}
	_ = s.claim.Sign(store.Holder{ // the next heartbeat writes it again
		Owner:    s.started.Session.Owner,
		Remote:   true,
		Worker:   text.Line(news.Worker),
		Activity: news.Activity,
		CostUSD:  news.CostUSD,
		Tokens:   news.Tokens,
	})
}

// ending reports whether the session is waited for only until the deadline.
func (s *follower) ending() bool { return !s.deadline.IsZero() }

func (s *follower) pastDeadline() bool { return s.ending() && time.Now().After(s.deadline) }

// follow returns once the session's end is recorded. The job's ref is believed, and Temporal only says when to read it.
func (s *follower) follow(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	asked := s.requestsFor(s.started.Task)
	ticker := time.NewTicker(s.ticket.Interval())
	defer ticker.Stop()
	var workflowOver <-chan string
	workflowEnded := false // by us
	for {
		stop := asked.stop.Load()
		if stop && !s.ending() {
			grace := time.Duration(s.p.Config.KillGraceSeconds) * time.Second
			s.deadline = time.Now().Add(s.ticket.Timeout + grace)
		}
		withdraw := asked.recall.Swap(false) || s.ending()
		over, err := s.checkOver(ctx, withdraw)
		switch {
		case over:
			return s.finish(ctx)
		case err != nil && stop && s.pastDeadline():
			return fmt.Errorf("the work of %s cannot be fetched: %w", s.started.Task, err)
		case err != nil:
			asked.recall.CompareAndSwap(false, withdraw) // for the next round
			s.warn(err)
		}

		if stop && !workflowEnded {
			workflowEnded = s.bridge.end(s.ctx, s.ticket) == nil
		} else if !stop && workflowOver == nil {
			workflowOver = s.submit(ctx, s.ticket)
		}

		select {
		case <-s.ctx.Done():
			return s.ctx.Err()
		case <-asked.wake:
		case s.problem = <-workflowOver:
			s.expectLastPush()
		case <-ticker.C:
			if s.ending() {
				s.stale = true
			} else {
				s.readNews()
			}
		}
	}
}

// finish records the end. A workflow that failed before any worker took the job is an error.
func (s *follower) finish(ctx context.Context) error {
	if err := s.recordEnd(ctx); err != nil {
		return err
	}
	if s.problem != "" && s.job.Worker == "" {
		return errors.New("a session cannot start: " + s.problem)
	}
	return nil
}

// expectLastPush is for when Temporal no longer has the session on its worker.
// One that is only cut off ends the session by itself, and is given time to push it.
func (s *follower) expectLastPush() {
	s.stale = true
	if !s.ending() {
		s.deadline = time.Now().Add(s.ticket.Timeout)
	}
}

// readNews asks Temporal for the latest heartbeat, and notes whether the job should be fetched again.
func (s *follower) readNews() {
	news, err := s.bridge.news(s.ctx, s.ticket)
	if err != nil { // without Temporal, only the ref can tell
		s.stale = true
		return
	}
	if s.job.Worker == "" || news.Worker == s.job.Worker {
		s.show(news)
	} else if news.Waiting { // Temporal has given up the worker that took the job
		last := s.claim.Holder()
		s.show(News{Worker: s.job.Worker, Activity: Silent, CostUSD: last.CostUSD, Tokens: last.Tokens})
		s.expectLastPush()
	}
	if news.Commit != "" && news.Commit != s.job.Commit {
		s.stale = true
	}
}

// checkOver reads the job if it may have changed, and reports whether the session is over.
// With withdraw, one that no worker has taken is over too, and none can take it afterwards.
func (s *follower) checkOver(ctx context.Context, withdraw bool) (bool, error) {
	if s.stale {
		over, err := s.fetch(ctx)
		if over || err != nil {
			return over, err
		}
	}
	if !withdraw || s.job.Worker != "" {
		return false, nil
	}
	err := s.job.swap(ctx, "")
	if errors.Is(err, ErrLost) { // a worker may have taken it just now
		s.stale = true
		return s.checkOver(ctx, withdraw)
	}
	return err == nil, err
}

// fetch reads the job and its logs from the remote, and reports whether the session is over.
func (s *follower) fetch(ctx context.Context) (over bool, err error) {
	err = s.job.Fetch(ctx)
	gone := errors.Is(err, ErrLost)
	if err != nil && !gone {
		return false, err
	}
	s.stale = false
	s.logs.update(s.job)
	if s.job.Worker != "" && s.worker == "" {
		s.show(News{Worker: s.job.Worker})
	}
	return gone || s.job.Done || s.pastDeadline(), nil
}
