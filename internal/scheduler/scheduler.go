// Package scheduler is the one loop that works through a backlog. Events wake it, and it then decides
// again from the facts in git. The process that runs it is the supervisor of its base branch.
package scheduler

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
	"autobuild/session/runner"
)

// ErrBusy means that another supervisor is at work on the same base.
var ErrBusy = errors.New("another run holds the lock")

// Wake is the signal that tells a supervisor to read the records again.
const Wake = syscall.SIGUSR1

// Interrupts are the signals that Options.Signals should carry.
var Interrupts = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}

// underway is what a supervisor's lock says once its preflight has passed.
const underway = "draining"

// Underway reports whether the process pid is the supervisor of the project's base, and past its preflight.
func Underway(p *workspace.Project, pid int) bool {
	holder := p.Supervisor(p.Config.BaseBranch).Holder()
	return holder.PID == pid && holder.Activity == underway
}

// Sessions is a place where attempts run. Each call concerns one task, and the outcome is in that task's record.
type Sessions interface {
	// Run runs one attempt, and returns once its end is recorded.
	Run(ctx context.Context, spec runner.Spec) error
	// Adopt waits for an attempt that an earlier supervisor started, and records the end of one that died.
	Adopt(ctx context.Context, task string) error
	// Live reports whether an attempt is running.
	Live(task string) bool
	// Stop asks an attempt to save its work and end.
	Stop(task string)
}

// recaller is a Sessions in which an attempt may wait for its turn.
type recaller interface {
	// Recall takes back an attempt that has not begun, as if it had never been started.
	Recall(task string)
}

// Options say what to run, and how.
type Options struct {
	Only     []string // these tasks and what they need; nil for all
	Until    time.Time
	Wait     bool // stay up for more tasks
	ReapOnly bool // start no session, and wait for none
	// Part says that the run is a step of something larger, which tells the world how it ends.
	Part bool
	// SpentUSD is what the earlier steps of that have spent of run_budget_usd.
	SpentUSD float64
	// Preflight refuses what cannot work, before anything is spent. resuming says that an open run carries on.
	Preflight func(ctx context.Context, resuming bool) error
	Events    event.Sink
	// Signals are the Interrupts that are sent to the process.
	Signals <-chan os.Signal
}

// Run works through the backlog: it takes the lock, finishes what a dead supervisor
// began, makes the preflight, and loops until nothing more can be done.
func Run(ctx context.Context, p *workspace.Project, o Options) (*Summary, error) {
	wake := make(chan os.Signal, 1)
	signal.Notify(wake, Wake) // for good: a late wake must not kill the process
	proc.WatchOrphans()
	lease, err := takeLock(p)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	if err := lease.Sign(store.Holder{Owner: p.Owner}); err != nil {
		return nil, err
	}
	crash.Point("supervisor-locked")
	if err := p.ChooseSandbox(ctx); err != nil {
		return nil, err
	}
	l := newLoop(p, o)
	if err := p.RepairRefs(ctx, p.Config.BaseBranch, l.warn); err != nil {
		return nil, err
	}
	disconnect, err := l.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer disconnect()
	if err := l.recover(ctx); err != nil {
		return nil, err
	}
	if err := l.open(ctx); err != nil {
		return nil, err
	}
	if err := lease.Sign(store.Holder{Owner: p.Owner, Activity: underway}); err != nil {
		return nil, err
	}
	if err := l.serve(ctx, wake); err != nil {
		return nil, l.fail(ctx, err)
	}
	summary, err := l.close(ctx)
	if err != nil {
		return nil, l.fail(ctx, err)
	}
	return summary, nil
}

// takeLock makes this process the supervisor, and ends what the last one left running.
func takeLock(p *workspace.Project) (*store.Lease, error) {
	lock := p.Supervisor(p.Config.BaseBranch)
	lease, err := lock.Take(200 * time.Millisecond)
	if errors.Is(err, store.ErrHeld) {
		return nil, fmt.Errorf("%w on %s (process %d); see autobuild status, or end it with: autobuild stop",
			ErrBusy, p.Config.BaseBranch, lock.Holder().PID)
	}
	if err != nil {
		return nil, err
	}
	lease.Holder().Owner.End(time.Second)
	return lease, nil
}

// fail tells of an error that ends a run which is underway.
func (l *loop) fail(ctx context.Context, err error) error {
	err = errors.Join(err, l.p.Pool.CheckDisk()) // git seldom names that cause
	l.notify(ctx, notifyHalt, "autobuild failed: "+err.Error())
	l.jobs.Wait()
	return fmt.Errorf("%w; no work is lost, and the next run carries on", err)
}
