package control

import (
	"context"
	"errors"
	"slices"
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
	stoppable := []backlog.State{backlog.StateInProgress, backlog.StateQueued, backlog.StateTodo, backlog.StateWaiting}
	if !slices.Contains(stoppable, row.State) {
		return wrongState(row, "stop")
	}
	return stopTask(ctx, p, row, "you stopped it")
}

func stopTask(ctx context.Context, p *workspace.Project, row status.Row, reason string) error {
	for {
		hasSession, err := hold(p, row, reason)
		if errors.Is(err, store.ErrStale) { // a run wrote a record first
			continue
		}
		if err != nil {
			return err
		}
		supervised := supervisor(p).Signal(scheduler.Wake)
		if !hasSession {
			return nil
		}
		if err := endSessions(ctx, p, row.ID); err != nil {
			return err
		}
		if supervised {
			return nil
		}
		// No run will judge the ended session, so the next turn marks the task as held.
	}
}

// hold records that a person stopped a task. A task with a session keeps its state until that has ended.
func hold(p *workspace.Project, row status.Row, reason string) (hasSession bool, err error) {
	r, err := p.Record(row.ID)
	if err != nil {
		return false, err
	}
	if r == nil {
		r = &store.Record{Task: row.ID}
	}
	kind := r.Kind
	if kind == store.Started {
		r.Hold = true
		return true, p.Append(r, store.Started)
	}
	if p.Own(r) == nil {
		r.Rebase(p.Config.BaseBranch)
	}
	if r.State == backlog.StateDone && r.Hash == row.Task.Hash {
		return false, workspace.Refuse("%s has just landed; take it back with: autobuild undo %[1]s", row.ID)
	}
	if kind == store.Exited && r.Cause == store.Stopped {
		r.Attempts-- // a stopped session uses no attempt
	}
	r.Hold = true
	r.Hash = row.Task.Hash
	r.State = backlog.StateHeld
	r.Reason = reason
	return false, p.Append(r, store.Steered)
}

// sessionHost is where sessions run: on this machine, or on a fleet.
type sessionHost interface {
	Stop(task string)
	Adopt(ctx context.Context, task string) error
}

// endSessions stops the tasks' sessions, here or on the fleet, and returns once their work is saved.
func endSessions(ctx context.Context, p *workspace.Project, tasks ...string) error {
	var sessions sessionHost = runner.Runners{Store: p.Store, Pool: p.Pool}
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

// StopRun ends the supervisor and every session, and returns once their work is saved.
// It reports whether anything was running.
func StopRun(ctx context.Context, p *workspace.Project) (stopped bool, err error) {
	if supervisor(p).Signal(syscall.SIGTERM) {
		stopped = true
		supervisor(p).Await()
	}
	records, err := p.Records(ctx, nil)
	var started []string
	for task, r := range records {
		if p.Own(r) == nil || r.Kind != store.Started {
			continue
		}
		started = append(started, task)
		if p.Claim(task).Held() || r.OnFleet() {
			stopped = true
		}
	}
	return stopped, errors.Join(err, endSessions(ctx, p, started...))
}
