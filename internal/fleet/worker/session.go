package worker

import (
	"context"
	"errors"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/fleet"
	"autobuild/internal/text"
	"autobuild/session/runner"
	"autobuild/session/worktree"
)

// attempt is one attempt on this worker.
type attempt struct {
	*Worker
	clone  *clone
	ticket fleet.Ticket
	job    *fleet.Ref
	tell   func(fleet.News)

	spec   runner.Spec
	sent   fleet.Sent
	packed *store.Record // the runner's record that is in the job
}

func (s *attempt) run(ctx context.Context, settings config.Config) error {
	c, task := s.clone, s.job.Session.Task.ID
	s.spec = *s.job.Session
	s.spec.Repo, s.spec.Config, s.spec.Tethered = c.store.Repo.Location, settings, true
	s.spec.Config.Fleet.SnapshotSeconds = s.job.SnapshotSeconds
	defer c.hold("task " + task)() // an earlier session that was cut off may still be ending
	if err := errors.Join(ctx.Err(), c.store.Seed(task, s.spec.After, s.job.Branch), c.store.Repo.SetRef(warmRef, s.spec.Backlog)); err != nil {
		return err
	}
	if err := s.job.Push(context.WithoutCancel(ctx)); err != nil { // this makes it ours
		return err
	}
	s.Events.Say(event.Started, task, "started: "+text.Head(s.spec.Task.Title, 200))
	failure := s.watch(ctx)
	s.job.Done = true
	if _, err := s.pack(); err != nil {
		return err
	} else if s.packed == nil && failure != nil && ctx.Err() == nil {
		s.job.Problem = text.Redact(failure.Error())
	}
	if r := s.job.Record; r != nil && (r.Cause == store.RateLimit || r.Cause == store.NoLogin || r.Cause == store.NoCredit) {
		defer s.rest() // again after the push, however long that takes
		s.rest()
	}
	if err := s.deliver(ctx, s.ticket, s.job); err != nil {
		return err // its record stays in the clone, and keeps its work
	}
	s.Events.Say(event.Finished, task, describe(s.job))
	if s.packed != nil {
		_ = worktree.RemoveAll(s.packed.Session.Dir)
	}
	_ = c.store.Seed(task, "", "")
	return nil
}

// rest starts no session for a while, so that the supervisor can hear of a fault of the account's and recall those that wait.
func (s *attempt) rest() { s.restUntil.Store(time.Now().Add(s.ticket.Timeout / 2).UnixNano()) }

// watch runs the runner to its end. It pushes each snapshot that the runner takes, and stops it once the job is no longer ours.
func (s *attempt) watch(ctx context.Context) error {
	crew, task := s.clone.crew, s.spec.Task.ID
	ended := make(chan error, 1)
	ctx, lost := context.WithCancel(ctx)
	defer lost()
	go func() { ended <- crew.Run(context.WithoutCancel(ctx), s.spec) }()
	beat := time.NewTicker(min(s.ticket.Beat(), time.Second))
	defer beat.Stop()
	// A push may hang, and must not keep the agent running meanwhile.
	over := make(chan struct{})
	defer close(over)
	defer context.AfterFunc(ctx, func() {
		for again := time.After(0); ; again = time.After(200 * time.Millisecond) { // the runner may not have its claim yet
			select {
			case <-over:
				return
			case <-again:
				crew.Stop(task)
			}
		}
	})()
	for due := false; ; {
		news := s.clone.store.Claim(task).Holder()
		s.tell(fleet.News{Worker: s.Name, Commit: s.job.Commit, Activity: text.Redact(news.Activity), CostUSD: news.CostUSD, Tokens: news.Tokens})
		select {
		case err := <-ended:
			return err
		case <-beat.C:
		}
		if fresh, _ := s.pack(); (fresh || due) && ctx.Err() == nil {
			err := s.job.Push(ctx)
			if due = err != nil; errors.Is(err, fleet.ErrLost) {
				lost()
			}
		}
	}
}

// pack puts the runner's newest record and its logs into the job, and reports whether the record is new.
func (s *attempt) pack() (fresh bool, err error) {
	r, err := s.clone.store.Record(s.spec.Task.ID)
	if err != nil || r == nil || r.ID == s.spec.After {
		return false, err
	}
	if s.packed != nil && s.packed.ID == r.ID && !s.job.Done {
		return false, nil
	}
	sent := *r
	if sent.Keep = []string{r.ID}; r.Kind == store.Started {
		runner.Cut(&sent, store.Died, fleet.Silent, s.clone.store.Claim(r.Task).Holder())
	}
	s.packed, s.job.Record = r, &sent
	s.job.AddLogs(r.Session.Dir, s.sent)
	return true, nil
}
