package control

import (
	"context"
	"errors"
	"sync"
	"syscall"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/fleet"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
	"autobuild/session/runner"
)

// StopTask holds a task until it is retried. If it has a session, that is ended and its work saved.
func StopTask(ctx context.Context, p *workspace.Project, row status.Row) error {
	if row.State != backlog.StateInProgress && row.State != backlog.StateQueued && row.State != backlog.StateTodo && row.State != backlog.StateWaiting {
		return wrongState(row, "stop")
	}
	for {
		r, err := p.Record(row.ID)
		if err != nil {
			return err
		} else if r == nil {
			r = &store.Record{Task: row.ID}
		}
		kind := r.Kind
		if kind != store.Started && p.Own(r) == nil {
			r.Rebase(p.Config.BaseBranch)
		}
		if r.Hold = true; kind != store.Started {
			if r.State == backlog.StateDone && r.Hash == row.Task.Hash {
				return workspace.Refuse("%s has just landed; take it back with: autobuild undo %[1]s", row.ID)
			}
			if kind == store.Exited && r.Cause == store.Stopped {
				r.Attempts--
			}
			kind, r.Hash = store.Steered, row.Task.Hash
			r.State, r.Reason = backlog.StateHeld, "you stopped it"
		}
		if err := p.Append(r, kind); errors.Is(err, store.ErrStale) {
			continue
		} else if err != nil {
			return err
		}
		supervised := p.Supervisor(p.Config.BaseBranch).Signal(scheduler.Wake)
		if kind != store.Started {
			return nil
		}
		if err := endSessions(ctx, p, row.ID); err != nil || supervised {
			return err
		}
	}
}

// endSessions stops the tasks' sessions, here or on the fleet, and returns once their work is saved.
func endSessions(ctx context.Context, p *workspace.Project, tasks ...string) error {
	var sessions interface {
		Stop(task string)
		Adopt(ctx context.Context, task string) error
	} = runner.Runners{Store: p.Store, Pool: p.Pool}
	if p.Config.Fleet.On() && len(tasks) > 0 {
		workers, err := fleet.Open(ctx, p, func(event.Event) {})
		if err != nil {
			return err
		}
		defer workers.Close()
		sessions = workers
	}
	var wg sync.WaitGroup
	errs := make([]error, len(tasks))
	for i, task := range tasks {
		sessions.Stop(task)
		wg.Go(func() { errs[i] = sessions.Adopt(ctx, task) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

// StopRun ends the supervisor and every session, and returns once their work is saved. It reports whether anything was running.
func StopRun(ctx context.Context, p *workspace.Project) (stopped bool, err error) {
	supervisor := p.Supervisor(p.Config.BaseBranch)
	if stopped = supervisor.Signal(syscall.SIGTERM); stopped {
		supervisor.Await()
	}
	records, err := p.Records(ctx, nil)
	var running []string
	for task, r := range records {
		if p.Own(r) != nil && r.Kind == store.Started {
			running, stopped = append(running, task), p.Claim(task).Held() || r.OnFleet() || stopped
		}
	}
	return stopped, errors.Join(err, endSessions(ctx, p, running...))
}
