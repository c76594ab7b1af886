package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/fleet"
	"autobuild/internal/git"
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
	report func(fleet.News)

	spec   runner.Spec
	sent   fleet.Sent
	packed *store.Record // the runner's record that is in the job
}

func (a *attempt) run(ctx context.Context, settings config.Config) error {
	a.spec = *a.job.Session
	a.spec.Repo = a.clone.store.Repo.Location
	a.spec.Config = settings
	a.spec.Config.Fleet.SnapshotSeconds = a.job.SnapshotSeconds
	a.spec.Tethered = true
	task := a.spec.Task

	unlock := a.clone.locks.lock("task " + task.ID) // an earlier session that was cut off may still be ending
	defer unlock()
	if err := a.take(ctx); err != nil {
		return err
	}
	a.Events.Say(event.Started, task.ID, "started: "+text.Head(task.Title, 200))
	runErr := a.runSession(ctx)

	a.job.Done = true
	if _, err := a.pack(); err != nil {
		return err
	}
	if a.packed == nil && runErr != nil && ctx.Err() == nil {
		a.job.Problem = text.Redact(runErr.Error())
	}
	if isAccountFault(a.job.Record) {
		// The pause lets the supervisor hear of the fault, and recall the sessions that wait.
		pause := a.ticket.Timeout / 2
		a.pauseSessions(pause)
		defer a.pauseSessions(pause) // again after the push, however long that takes
	}
	if err := a.deliver(ctx, a.ticket, a.job); err != nil {
		return err // its record stays in the clone, and keeps its work
	}
	a.Events.Say(event.Finished, task.ID, describeEnd(a.job.Record))
	a.cleanUp()
	return nil
}

// take gives the clone the task's record and branch, and makes the job this worker's by pushing it.
func (a *attempt) take(ctx context.Context) error {
	s := a.clone.store
	seedErr := s.Seed(a.spec.Task.ID, a.spec.After, a.job.Branch)
	if err := errors.Join(ctx.Err(), seedErr, s.Repo.SetRef(warmRef, a.spec.Backlog)); err != nil {
		return err
	}
	return a.job.Push(context.WithoutCancel(ctx))
}

// cleanUp removes the logs and refs of an attempt that is delivered. What it fails to remove only takes up room.
func (a *attempt) cleanUp() {
	if a.packed != nil {
		_ = worktree.RemoveAll(a.packed.Session.Dir)
	}
	_ = a.clone.store.Seed(a.spec.Task.ID, "", "")
}

// isAccountFault reports whether a session ended in a way that the next would too. r may be nil.
func isAccountFault(r *store.Record) bool {
	return r != nil && slices.Contains([]store.Cause{store.RateLimit, store.NoLogin, store.NoCredit}, r.Cause)
}

func describeEnd(r *store.Record) string {
	if r == nil {
		return "session ended before its agent began"
	}
	return fmt.Sprintf("session ended (%s) at %s", r.Cause, git.Short(r.Work))
}

// runSession runs the runner to its end. It pushes each snapshot that the
// runner takes, and stops it once ctx ends or the job is no longer ours.
func (a *attempt) runSession(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- a.clone.launcher.Run(context.WithoutCancel(ctx), a.spec) }()

	// A push may hang, and must not keep the agent running meanwhile.
	returned := make(chan struct{})
	defer close(returned)
	unwatch := context.AfterFunc(ctx, func() { a.keepStopping(returned) })
	defer unwatch()

	ticker := time.NewTicker(min(a.ticket.Interval(), time.Second))
	defer ticker.Stop()
	unpushed := false
	for {
		a.reportNews()
		select {
		case err := <-ended:
			return err
		case <-ticker.C:
		}
		fresh, _ := a.pack() // the next tick tries again, and run reports an error that lasts
		unpushed = unpushed || fresh
		if !unpushed || ctx.Err() != nil {
			continue
		}
		err := a.job.Push(ctx)
		unpushed = err != nil
		if errors.Is(err, fleet.ErrLost) {
			stop()
		}
	}
}

// keepStopping stops the runner again and again, since it may not have its claim yet.
func (a *attempt) keepStopping(until <-chan struct{}) {
	for wait := time.Duration(0); ; wait = 200 * time.Millisecond {
		select {
		case <-until:
			return
		case <-time.After(wait):
			a.clone.launcher.Stop(a.spec.Task.ID)
		}
	}
}

// reportNews passes on what the runner last put in its claim.
func (a *attempt) reportNews() {
	claim := a.clone.store.Claim(a.spec.Task.ID).Holder()
	a.report(fleet.News{
		Worker:   a.Name,
		Commit:   a.job.Commit,
		Activity: text.Redact(claim.Activity),
		CostUSD:  claim.CostUSD,
		Tokens:   claim.Tokens,
	})
}

// pack puts the runner's newest record and its logs into the job, and reports whether there was anything to put.
func (a *attempt) pack() (fresh bool, err error) {
	r, err := a.clone.store.Record(a.spec.Task.ID)
	if err != nil || r == nil || r.ID == a.spec.After {
		return false, err
	}
	if a.packed != nil && a.packed.ID == r.ID && !a.job.Done {
		return false, nil
	}
	toSend := *r
	toSend.Keep = []string{r.ID}
	if r.Kind == store.Started { // it says how the session ends if nothing more is heard
		runner.Cut(&toSend, store.Died, fleet.Silent, a.clone.store.Claim(r.Task).Holder())
	}
	a.packed = r
	a.job.Record = &toSend
	a.job.AddLogs(r.Session.Dir, a.sent)
	return true, nil
}
