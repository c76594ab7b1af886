// Package worker does a fleet's jobs, with the ordinary runner and checker, in clones of its own.
package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/fleet"
	"autobuild/internal/git"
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

	clones    map[string]*clone // by fleet.RepoName
	restUntil atomic.Int64      // in Unix nanoseconds
}

// Close ends the worker's processes. No job may be running.
func (w *Worker) Close() {
	for _, c := range w.clones {
		c.close()
	}
}

// Do does a job, and pushes what came of it. When ctx ends, a session is stopped
// and its work is pushed all the same. After an error the job may be tried again,
// unless that is a project.Refusal.
func (w *Worker) Do(ctx context.Context, t fleet.Ticket, tell func(fleet.News)) error {
	err := w.do(ctx, t, tell)
	if errors.Is(err, fleet.ErrLost) {
		w.Events.Say(event.Note, "", t.Job+" is dropped: "+err.Error())
	} else if err != nil && ctx.Err() == nil {
		w.Events.Say(event.Warning, "", err.Error())
	}
	return err
}

func (w *Worker) do(ctx context.Context, t fleet.Ticket, tell func(fleet.News)) error {
	c := w.clones[t.Repo]
	if c == nil {
		return workspace.Refuse("it does not serve %s; start it with --repo for that, or give the repository a fleet.task_queue of its own", t.Repo)
	} else if !text.ValidRef(t.Job) {
		return workspace.Refuse("%q is no job's id", t.Job)
	}
	if !t.Check {
		select {
		case <-time.After(time.Until(time.Unix(0, w.restUntil.Load()))):
		case <-ctx.Done():
		}
	}
	defer c.hold("job " + t.Job)()
	job := c.remote.Ref(t.Job)
	defer func() { _ = job.Forget() }()
	if err := job.Fetch(ctx); err != nil || job.Worker != "" {
		return err // what a lost worker began is for the supervisor to record
	}
	settings, err := job.Settings.On(w.Config)
	if err != nil {
		return err
	}
	if _, r, _ := session.Request("", settings, session.Choice{}); !r.Sandboxed && (job.Sandboxed || settings.RequireSandboxForBypass && r.Bypass) {
		return workspace.Refuse("the project asks for a sandbox, and it has none; start it with --set sandbox=bubblewrap, or with AUTOBUILD_SANDBOX=1 if it is disposable")
	} else if job.Offline && !settings.Sandboxed() {
		return workspace.Refuse("the project's checks must have no network, and it has no sandbox to cut them off; start it with --set sandbox=bubblewrap, or with --check-slots 0")
	}
	settings.SandboxCheckNetwork = settings.SandboxCheckNetwork && !job.Offline
	pool, err := worktree.NewPool(c.store, settings)
	if err == nil {
		err = pool.CheckDisk()
	}
	switch job.Worker = w.Name; {
	case err != nil:
		return err
	case job.Session != nil:
		return (&attempt{Worker: w, clone: c, ticket: t, job: job, tell: tell, sent: fleet.Sent{}}).run(ctx, settings)
	case job.Check != nil:
		return w.check(ctx, c, t, job, reaper.Local{Pool: pool})
	}
	return workspace.Refuse("%s is neither a session nor a check", t.Job)
}

// check runs a check. Any worker's result is as good as another's, and the first to be pushed stands.
func (w *Worker) check(ctx context.Context, c *clone, t fleet.Ticket, job *fleet.Ref, checker reaper.Checker) (err error) {
	dir := filepath.Join(c.store.Repo.Dir, logsDir, job.ID)
	defer os.RemoveAll(dir)
	request := *job.Check
	request.Log = filepath.Join(dir, reaper.CheckLog)
	if job.Failure, err = checker.Check(ctx, request); err != nil {
		return err
	}
	job.Done = true
	job.AddLogs(dir, fleet.Sent{})
	return w.deliver(ctx, t, job)
}

// deliver pushes a job's result, through an outage of the remote. After ctx has ended it tries for as long as the supervisor waits.
func (w *Worker) deliver(ctx context.Context, t fleet.Ticket, job *fleet.Ref) error {
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(max(t.Timeout, time.Minute), cancel) })()
	for first := true; ; first = false {
		if err := job.Push(late); err == nil || errors.Is(err, fleet.ErrLost) || late.Err() != nil {
			return err
		} else if first {
			w.Events.Say(event.Warning, "", err.Error()+"; trying again")
		}
		time.Sleep(t.Beat())
	}
}

// turns lets one goroutine at a time have a name.
type turns struct{ held sync.Map }

func (t *turns) hold(name string) (release func()) {
	mine := make(chan struct{})
	for {
		other, taken := t.held.LoadOrStore(name, mine)
		if !taken {
			return func() { t.held.Delete(name); close(mine) }
		}
		<-other.(chan struct{})
	}
}

func describe(job *fleet.Ref) string {
	if r := job.Record; r != nil {
		return fmt.Sprintf("session ended (%s) at %s", r.Cause, git.Short(r.Work))
	}
	return "session ended before its agent began"
}
