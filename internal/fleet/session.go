package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/runner"
)

// orders are what has been asked of a task's session.
type orders struct {
	stop, recall atomic.Bool
	bell         chan struct{}
}

func (f *Fleet) ordersFor(task string) *orders {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.orders[task] == nil {
		f.orders[task] = &orders{bell: make(chan struct{}, 1)}
	}
	return f.orders[task]
}

func (f *Fleet) dropOrders(task string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.orders, task)
}

func (o *orders) give(order *atomic.Bool) {
	if !order.Swap(true) {
		select {
		case o.bell <- struct{}{}:
		default:
		}
	}
}

// Stop asks a session to save its work and end. It takes effect while Run or Adopt waits for it.
func (f *Fleet) Stop(task string) {
	f.local.Stop(task)
	o := f.ordersFor(task)
	o.give(&o.stop)
}

// Recall takes back a session that no worker has begun, as if it had never been started.
func (f *Fleet) Recall(task string) {
	o := f.ordersFor(task)
	o.give(&o.recall)
}

// Live reports whether a session is running, or waits for a worker. In doubt it says yes.
func (f *Fleet) Live(task string) bool {
	r, err := f.p.Record(task)
	if held := f.local.Live(task); held || err != nil || r == nil || !r.OnFleet() {
		return held
	}
	if f.p.Own(r) == nil {
		return true
	}
	job := f.remote.Ref(sessionID(r))
	return job.Fetch(f.open) != nil || !job.Done
}

// Run has a worker run one attempt, and returns once its end is recorded.
func (f *Fleet) Run(ctx context.Context, spec runner.Spec) error {
	task := spec.Task.ID
	defer f.dropOrders(task)
	if err := f.Carries(ctx, spec.Onto); err != nil {
		return err
	}
	claim, err := f.p.Claim(task).Take(time.Second)
	if errors.Is(err, store.ErrHeld) {
		return f.Adopt(ctx, task)
	} else if err != nil {
		return err
	}
	defer claim.Release()
	r, err := f.p.Record(task)
	if r = cmp.Or(r, &store.Record{Task: task}); err != nil || r.ID != spec.After {
		return err
	}
	job := f.remote.Ref("")
	if err := runner.Begin(r, spec, proc.NewOwner()); err != nil {
		return err
	}
	if job.Branch, err = f.p.Repo.Resolve(r.BranchRef()); err != nil {
		return err
	}
	r.Session.Remote, r.Keep = true, []string{job.Branch}
	if err := errors.Join(os.RemoveAll(r.Session.Dir), f.p.Append(r, store.Started)); errors.Is(err, store.ErrStale) {
		return nil
	} else if err != nil {
		return err
	}
	crash.Point("fleet-started")
	job.ID, job.Session, job.SnapshotSeconds = sessionID(r), &spec, spec.Config.Fleet.SnapshotSeconds
	job.configure(spec.Config)
	spec.Repo, spec.Config = git.Location{}, config.Config{}
	s := f.newFollower(r, job, claim)
	if err := job.Push(ctx); err != nil {
		return errors.Join(fmt.Errorf("a session cannot be sent to the fleet: %w", err), s.record(ctx))
	}
	crash.Point("fleet-sent")
	return s.follow(ctx)
}

// Adopt waits for an attempt that an earlier supervisor started, and records its end.
func (f *Fleet) Adopt(ctx context.Context, task string) error {
	defer f.dropOrders(task)
	for {
		if r, err := f.p.Record(task); err != nil {
			return err
		} else if r == nil || !r.OnFleet() {
			return f.local.Adopt(ctx, task)
		}
		f.p.Claim(task).Await()
		claim, err := f.p.Claim(task).Take(0)
		if errors.Is(err, store.ErrHeld) {
			continue
		} else if err != nil {
			return err
		}
		r, err := f.p.Record(task)
		if err == nil && r != nil && r.OnFleet() {
			s := f.newFollower(r, f.remote.Ref(sessionID(r)), claim)
			s.stale = true
			err = s.follow(ctx)
		}
		claim.Release()
		return err
	}
}

// follower follows one remote attempt. It holds the task's claim as a runner would, and puts the worker's news there.
type follower struct {
	*Fleet
	started *store.Record
	job     *Ref
	claim   *store.Lease
	logs    mirror
	worker  string

	stale    bool      // the remote may know more than job does
	deadline time.Time // when to stop waiting for the worker's last word
	problem  string    // why the workflow failed
}

func (f *Fleet) newFollower(r *store.Record, job *Ref, claim *store.Lease) *follower {
	_ = os.MkdirAll(r.Session.Dir, 0o777)
	s := &follower{Fleet: f, started: r, job: job, claim: claim}
	s.logs.path = func(name string) string { return filepath.Join(r.Session.Dir, name) }
	s.show(News{})
	return s
}

func (s *follower) show(news News) {
	if news.Worker == "" {
		news.Activity = "waiting for a worker"
	} else if news.Worker != s.worker {
		s.worker = news.Worker
		s.events.Say(event.Note, s.started.Task, "on worker "+text.Line(news.Worker))
	}
	_ = s.claim.Sign(store.Holder{
		Owner: s.started.Session.Owner, Remote: true, Worker: text.Line(news.Worker), Activity: news.Activity, CostUSD: news.CostUSD, Tokens: news.Tokens,
	})
}

// follow returns once the session's end is recorded. The job's ref is believed, and Temporal only says when to read it.
func (s *follower) follow(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t, orders := s.ticket(s.job), s.ordersFor(s.started.Task)
	beat := time.NewTicker(t.Beat())
	defer beat.Stop()
	var workflow <-chan string
	for ended := false; ; {
		stop := orders.stop.Load()
		if stop && s.deadline.IsZero() {
			s.deadline = time.Now().Add(t.Timeout + time.Duration(s.p.Config.KillGraceSeconds)*time.Second)
		}
		withdraw := orders.recall.Swap(false) || !s.deadline.IsZero()
		switch over, err := s.look(ctx, withdraw); {
		case over:
			if err := s.record(ctx); err != nil || s.problem == "" || s.job.Worker != "" {
				return err
			}
			return errors.New("a session cannot start: " + s.problem)
		case err != nil && stop && time.Now().After(s.deadline):
			return fmt.Errorf("the work of %s cannot be fetched: %w", s.started.Task, err)
		case err != nil:
			orders.recall.CompareAndSwap(false, withdraw)
			s.warn(err)
		}
		if stop && !ended {
			ended, _ = ask[bool](s.open, s.bridge, "End", t)
		} else if !stop && workflow == nil {
			workflow = s.submit(ctx, t)
		}
		select {
		case <-s.open.Done():
			return s.open.Err()
		case <-orders.bell:
		case s.problem = <-workflow:
			s.expectLastWord(t)
		case <-beat.C:
			if s.stale = s.stale || !s.deadline.IsZero(); s.deadline.IsZero() {
				s.listen(t)
			}
		}
	}
}

// expectLastWord is for when Temporal no longer has the session on its worker.
// One that is only cut off ends the session by itself, and is given time to push it.
func (s *follower) expectLastWord(t Ticket) {
	s.stale, s.deadline = true, cmp.Or(s.deadline, time.Now().Add(t.Timeout))
}

func (s *follower) listen(t Ticket) {
	news, err := ask[News](s.open, s.bridge, "News", t)
	switch {
	case err != nil:
	case s.job.Worker == "" || news.Worker == s.job.Worker:
		s.show(news)
	case news.Waiting:
		last := s.claim.Holder()
		s.show(News{Worker: s.job.Worker, Activity: Silent, CostUSD: last.CostUSD, Tokens: last.Tokens})
		s.expectLastWord(t)
	}
	s.stale = s.stale || err != nil || news.Commit != "" && news.Commit != s.job.Commit
}

// look reads the job if it may have changed, and reports whether the session is over.
// With withdraw, one that no worker has taken is over too, and none can take it afterwards.
func (s *follower) look(ctx context.Context, withdraw bool) (over bool, err error) {
	if s.stale {
		if err = s.job.Fetch(ctx); err != nil && !errors.Is(err, ErrLost) {
			return false, err
		}
		s.logs.update(s.job)
		if s.job.Worker != "" && s.worker == "" {
			s.show(News{Worker: s.job.Worker})
		}
		if s.stale = false; err != nil || s.job.Done || !s.deadline.IsZero() && time.Now().After(s.deadline) {
			return true, nil
		}
	}
	if !withdraw || s.job.Worker != "" {
		return false, nil
	}
	if err = s.job.swap(ctx, ""); errors.Is(err, ErrLost) {
		s.stale = true
		return s.look(ctx, withdraw)
	}
	return err == nil, err
}

// record writes the session's end from what its worker last pushed, and removes the job.
func (s *follower) record(ctx context.Context) error {
	task, job, kind := s.started.Task, s.job, store.Exited
	if job.Worker == "" {
		kind = store.Steered
	}
	tip, err := s.p.Repo.Resolve(s.started.BranchRef())
	if err != nil {
		return err
	}
	var stale, move bool
	if kind == store.Exited && job.Record != nil && tip != job.Record.Work {
		stale, move = s.local.OwnsBranch(ctx, s.started)
	}
	r, err := s.p.Update(task, kind, func(r *store.Record) error {
		if !r.OnFleet() || r.Session.Owner != s.started.Session.Owner {
			return store.ErrStale
		}
		if job.Worker == "" {
			giveBack(r)
		} else {
			takeOutcome(r, job.Job)
		}
		if r.Keep = append(r.Keep, tip); stale {
			r.Stale = tip
		}
		return nil
	})
	if err != nil {
		return err
	}
	crash.Point("fleet-recorded")
	s.dismiss(job)
	if !move {
		return nil
	}
	return s.p.MoveBranch(r, tip, r.Work)
}

// giveBack undoes the start of a session that never ran.
func giveBack(r *store.Record) {
	r.Sessions, r.Attempts, r.Run.Sessions = r.Sessions-1, r.Attempts-1, r.Run.Sessions-1
	brief := r.Session.For
	r.Set(backlog.StateTodo, brief.Cause, brief.Reason)
	if r.Evidence, r.Files = brief.Evidence, brief.Files; r.Hold {
		r.State, r.Reason = backlog.StateHeld, "you stopped it"
	}
}

// takeOutcome makes a started record say how its session ended. What people have said meanwhile stays.
func takeOutcome(r *store.Record, job Job) {
	ours := *r
	switch {
	case job.Record != nil:
		*r = *job.Record
		r.ID, r.Seq, r.Task, r.Base, r.PR = ours.ID, ours.Seq, ours.Task, ours.Base, ours.PR
		r.Sessions, r.OwnBranch = ours.Sessions, ours.OwnBranch
		r.Hold, r.Notes, r.Approved = ours.Hold, ours.Notes, ours.Approved
		r.Session.Runner, r.Session.Owner, r.Session.Dir, r.Session.Remote = ours.Session.Runner, ours.Session.Owner, ours.Session.Dir, true
	case job.Problem != "":
		runner.Cut(r, store.CannotStart, job.Problem, store.Holder{})
	case job.Done:
		runner.Cut(r, store.Stopped, "", store.Holder{})
	default:
		runner.Cut(r, store.Died, Silent, store.Holder{})
	}
	r.Session.Worker = text.Line(job.Worker)
	switch r.Cause {
	case store.Died, store.Stopped, store.NoLogin, store.NoCredit, store.CannotStart:
		r.Reason += " (worker " + r.Session.Worker + ")"
	}
}

// Silent is the reason for the end of a session whose worker was not heard from again.
const Silent = "its machine fell silent"
