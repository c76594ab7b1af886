package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/session/runner"
)

// sessionJobID is the id of the job for a record's latest session.
func sessionJobID(r *store.Record) string { return "session-" + string(r.Session.Owner) }

// onFleet reports whether a task's record, if it has one, waits for a session on the fleet.
func onFleet(r *store.Record) bool { return r != nil && r.OnFleet() }

// Live reports whether a session is running, or waits for a worker. In doubt it says yes.
func (f *Fleet) Live(task string) bool {
	r, err := f.p.Record(task)
	if f.local.Live(task) {
		return true
	}
	if err != nil || !onFleet(r) {
		return false
	}
	if f.p.Own(r) == nil {
		return true
	}
	job := f.remote.Ref(sessionJobID(r))
	return job.Fetch(f.ctx) != nil || !job.Done
}

// Run has a worker run one attempt, and returns once its end is recorded.
func (f *Fleet) Run(ctx context.Context, spec runner.Spec) error {
	task := spec.Task.ID
	defer f.dropRequests(task)
	if err := f.Carries(ctx, spec.Onto); err != nil {
		return err
	}
	claim, err := f.p.Claim(task).Take(time.Second)
	if errors.Is(err, store.ErrHeld) {
		return f.Adopt(ctx, task)
	}
	if err != nil {
		return err
	}
	defer claim.Release()

	started, branchTip, err := f.recordStart(spec)
	if errors.Is(err, store.ErrStale) {
		return nil // the record has moved on since the attempt was decided
	}
	if err != nil {
		return err
	}
	crash.Point("fleet-started")

	job := f.sessionJob(started, spec, branchTip)
	s := f.newFollower(started, job, claim)
	if err := job.Push(ctx); err != nil {
		return errors.Join(fmt.Errorf("a session cannot be sent to the fleet: %w", err), s.recordEnd(ctx))
	}
	crash.Point("fleet-sent")
	return s.follow(ctx)
}

// recordStart stores that an attempt has started. It fails with store.ErrStale if spec is out of date.
func (f *Fleet) recordStart(spec runner.Spec) (r *store.Record, branchTip string, err error) {
	r, err = f.p.Record(spec.Task.ID)
	if err != nil {
		return nil, "", err
	}
	if r == nil {
		r = &store.Record{Task: spec.Task.ID}
	}
	if r.ID != spec.After {
		return nil, "", store.ErrStale
	}
	if err := runner.Begin(r, spec, proc.NewOwner()); err != nil {
		return nil, "", err
	}
	branchTip, err = f.p.Repo.Resolve(r.BranchRef())
	if err != nil {
		return nil, "", err
	}
	r.Session.Remote = true
	r.Keep = []string{branchTip}
	return r, branchTip, errors.Join(os.RemoveAll(r.Session.Dir), f.p.Append(r, store.Started))
}

// sessionJob is the job for an attempt that has started.
func (f *Fleet) sessionJob(started *store.Record, spec runner.Spec, branchTip string) *Ref {
	job := f.remote.Ref(sessionJobID(started))
	job.Branch = branchTip
	job.SnapshotSeconds = spec.Config.Fleet.SnapshotSeconds
	job.configure(spec.Config)
	// These describe this machine. The worker puts its own in their place.
	spec.Repo = git.Location{}
	spec.Config = config.Config{}
	job.Session = &spec
	return job
}

// Adopt waits for an attempt that an earlier supervisor started, and records its end.
func (f *Fleet) Adopt(ctx context.Context, task string) error {
	defer f.dropRequests(task)
	for {
		r, err := f.p.Record(task)
		if err != nil {
			return err
		}
		if !onFleet(r) {
			return f.local.Adopt(ctx, task)
		}
		f.p.Claim(task).Await()
		claim, err := f.p.Claim(task).Take(0)
		if errors.Is(err, store.ErrHeld) {
			continue
		}
		if err != nil {
			return err
		}
		return f.adoptClaimed(ctx, task, claim)
	}
}

// adoptClaimed reads the record again, since the claim's last holder may have recorded the end. It releases the claim.
func (f *Fleet) adoptClaimed(ctx context.Context, task string, claim *store.Lease) error {
	defer claim.Release()
	r, err := f.p.Record(task)
	if err != nil || !onFleet(r) {
		return err
	}
	s := f.newFollower(r, f.remote.Ref(sessionJobID(r)), claim)
	s.stale = true
	return s.follow(ctx)
}
