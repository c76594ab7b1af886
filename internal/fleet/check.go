package fleet

import (
	"cmp"
	"context"
	"errors"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// Check runs a check on a worker. Temporal gives it to another if that one is lost.
func (f *Fleet) Check(ctx context.Context, c reaper.Check) (reaper.Result, error) {
	if err := f.Carries(ctx, c.Commit); err != nil {
		return reaper.Result{}, reaper.Halt{Err: err}
	}
	logPath := c.Log
	c.Log = "" // it is a path on this machine
	job := f.remote.Ref("check-" + string(proc.NewOwner()))
	job.Check = &c
	job.configure(f.p.Config)
	defer f.discard(job)

	err := f.runCheck(ctx, job)
	if ctx.Err() != nil {
		return reaper.Result{}, ctx.Err()
	}
	if err != nil {
		return reaper.Result{}, reaper.Haltf("a check cannot run on the fleet: %w", err)
	}
	if logPath != "" {
		logs := logMirror{path: func(string) string { return logPath }}
		logs.update(job)
	}
	result, err := job.Result()
	if err != nil {
		return reaper.Result{}, reaper.Haltf("the result of a check on the fleet cannot be read: %w", err)
	}
	if result.Failure == nil && len(result.Steps) != len(c.Commands) { // else every test would seem to be gone
		return result, reaper.Haltf("the worker %s does not say which tests ran; upgrade it", text.Line(job.Worker))
	}
	return result, nil
}

// runCheck sends a job, and reads it back once a worker has done it.
func (f *Fleet) runCheck(ctx context.Context, job *Ref) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := job.Push(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	var problem string
	select {
	case problem = <-f.submit(ctx, f.ticket(job)):
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := f.fetchThroughOutage(ctx, job); err != nil {
		return err
	}
	if !job.Done {
		return errors.New(cmp.Or(problem, "its workflow was ended"))
	}
	return nil
}

// fetchThroughOutage fetches a job, however long the remote is out of reach.
func (f *Fleet) fetchThroughOutage(ctx context.Context, job *Ref) error {
	for {
		err := job.Fetch(ctx)
		if err == nil || errors.Is(err, ErrLost) || ctx.Err() != nil {
			return err
		}
		f.warn(err)
		time.Sleep(f.ticket(job).Interval())
	}
}
