// Package worker does a fleet's jobs, with the ordinary runner and checker, in clones of its own.
package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/fleet"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session"
	"autobuild/session/worktree"
)

// Worker is one machine's part of a fleet.
type Worker struct {
	Name   string
	Config config.Config // only the machine's own settings count
	Events event.Sink

	clones      map[string]*clone // by fleet.RepoName
	pausedUntil atomic.Int64      // no session starts before then; in Unix nanoseconds
}

// Close ends the worker's processes. No job may be running.
func (w *Worker) Close() {
	for _, c := range w.clones {
		c.close()
	}
}

// Do does a job, and pushes what came of it. When ctx ends, a session is stopped
// and its work is pushed all the same. After an error the job may be tried again,
// unless that is a workspace.Refusal.
func (w *Worker) Do(ctx context.Context, t fleet.Ticket, report func(fleet.News)) error {
	err := w.do(ctx, t, report)
	if errors.Is(err, fleet.ErrLost) {
		w.Events.Say(event.Note, "", t.Job+" is dropped: "+err.Error())
	} else if err != nil && ctx.Err() == nil {
		w.Events.Say(event.Warning, "", err.Error())
	}
	return err
}

func (w *Worker) do(ctx context.Context, t fleet.Ticket, report func(fleet.News)) error {
	c := w.clones[t.Repo]
	if c == nil {
		return workspace.Refuse("it does not serve %s; start it with --repo for that, "+
			"or give the repository a fleet.task_queue of its own", t.Repo)
	}
	if !text.ValidRef(t.Job) {
		return workspace.Refuse("%q is no job's id", t.Job)
	}
	if !t.Check {
		w.waitOutPause(ctx)
	}
	unlock := c.locks.lock("job " + t.Job)
	defer unlock()

	job := c.remote.Ref(t.Job)
	defer func() { _ = job.Forget() }() // the worker's next start removes a ref that is left
	if err := job.Fetch(ctx); err != nil {
		return err
	}
	if job.Worker != "" {
		return nil // what a lost worker began is for the supervisor to record
	}
	settings, err := w.settingsFor(job.Job)
	if err != nil {
		return err
	}
	pool, err := worktree.NewPool(c.store, settings)
	if err != nil {
		return err
	}
	if err := pool.CheckDisk(); err != nil {
		return err
	}

	job.Worker = w.Name
	switch {
	case job.Session != nil:
		a := &attempt{Worker: w, clone: c, ticket: t, job: job, report: report, sent: fleet.Sent{}}
		return a.run(ctx, settings)
	case job.Check != nil:
		pool.AdmitRegistriesOf(job.Check.Commit) // the gates have seen that it adds none
		return w.check(ctx, c, t, job, reaper.Local{Pool: pool})
	}
	return workspace.Refuse("%s is neither a session nor a check", t.Job)
}

// settingsFor joins a job's settings with this machine's. It refuses a job that it cannot confine as the project asks.
func (w *Worker) settingsFor(job fleet.Job) (config.Config, error) {
	settings, err := job.Settings.On(w.Config)
	if err != nil {
		return settings, err
	}
	_, request, _ := session.Request("", settings, session.Choice{}) // the runner reports an error
	needsSandbox := job.Sandboxed || settings.RequireSandboxForBypass && request.Bypass
	if needsSandbox && !request.Sandboxed {
		return settings, workspace.Refuse("the project asks for a sandbox, and it has none; " +
			"start it with --set sandbox=auto, or with AUTOBUILD_SANDBOX=1 if it is disposable")
	}
	if job.Offline {
		if !settings.Sandboxed() {
			return settings, workspace.Refuse("the project's checks must have no network, and it has no sandbox " +
				"to cut them off; start it with --set sandbox=bubblewrap, or with --check-slots 0")
		}
		settings.SandboxCheckNetwork = false
	}
	return settings, nil
}

// pauseSessions has the worker start no session for a while.
func (w *Worker) pauseSessions(d time.Duration) { w.pausedUntil.Store(time.Now().Add(d).UnixNano()) }

func (w *Worker) waitOutPause(ctx context.Context) {
	until := time.Unix(0, w.pausedUntil.Load())
	select {
	case <-time.After(time.Until(until)):
	case <-ctx.Done():
	}
}

// check runs a check. Any worker's result is as good as another's, and the first to be pushed stands.
func (w *Worker) check(ctx context.Context, c *clone, t fleet.Ticket, job *fleet.Ref, checker reaper.Checker) error {
	dir := filepath.Join(c.store.Repo.Dir, config.SessionsDir, job.ID)
	defer os.RemoveAll(dir)
	request := *job.Check
	request.Log = filepath.Join(dir, reaper.CheckLog)
	result, err := checker.Check(ctx, request)
	if err != nil {
		return err
	}
	job.Done = true
	job.AddLogs(dir, fleet.Sent{})
	if err := job.SetResult(result); err != nil {
		return err
	}
	return w.deliver(ctx, t, job)
}

// deliver pushes a job's result, through an outage of the remote.
// After ctx has ended it tries for as long as the supervisor waits.
func (w *Worker) deliver(ctx context.Context, t fleet.Ticket, job *fleet.Ref) error {
	pushCtx, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	unwatch := context.AfterFunc(ctx, func() { time.AfterFunc(max(t.Timeout, time.Minute), giveUp) })
	defer unwatch()

	warned := false
	for {
		err := job.Push(pushCtx)
		if err == nil || errors.Is(err, fleet.ErrLost) || pushCtx.Err() != nil {
			return err
		}
		if !warned {
			warned = true
			w.Events.Say(event.Warning, "", err.Error()+"; trying again")
		}
		time.Sleep(t.Interval())
	}
}
