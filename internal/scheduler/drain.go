// Package scheduler is the one loop. Events wake it, and it then decides again from the facts in git.
package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/fleet"
	"autobuild/internal/mailbox"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/reaper/verifier"
	"autobuild/session/prompt"
	"autobuild/session/runner"
	"autobuild/session/sandbox"
)

// ErrBusy means that another supervisor is draining the same base.
var ErrBusy = errors.New("another run holds the lock")

// Wake is the signal that tells a supervisor to read the records again.
const Wake = syscall.SIGUSR1

// draining is what a supervisor's lock says once its preflight has passed.
const draining = "draining"

// Underway reports whether the process pid is the supervisor of the project's base, and past its preflight.
func Underway(p *workspace.Project, pid int) bool {
	holder := p.Supervisor(p.Config.BaseBranch).Holder()
	return holder.PID == pid && holder.Activity == draining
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

// Options say what to drain, and how.
type Options struct {
	Only     []string // these tasks and what they need; nil for all
	Until    time.Time
	Wait     bool // stay up for more tasks
	ReapOnly bool // start no session, and wait for none
	// Part says that the run is a step of something larger, which tells the world how it ends.
	Part bool
	// Preflight refuses what cannot work, before anything is spent. resuming says that an open run carries on.
	Preflight func(ctx context.Context, resuming bool) error
	Events    event.Sink
	// Signals are those sent to the process: SIGINT, SIGTERM and SIGHUP.
	Signals <-chan os.Signal
	// Sessions and Checker default to the fleet if the settings name one, else to this machine.
	Sessions Sessions
	Checker  reaper.Checker
}

// flight is a running attempt.
type flight struct {
	after  string // the record that it started from; "" if it was adopted, or the task had none
	ours   bool   // this supervisor started it
	capUSD float64
}

// loop is a supervisor. All of it belongs to one goroutine.
type loop struct {
	Options
	p     *workspace.Project
	mail  *mailbox.Mailbox
	queue *integrate.Queue
	jobs  sync.WaitGroup // what must end before the lock is let go
	began time.Time
	// These are read once, since the checkout is a person's to change.
	prompt, verifierPrompt prompt.Prompt

	// The facts, as last read.
	base    workspace.Snapshot
	records map[string]*store.Record
	run     *store.Run
	seenTip string // of the local base, up to which its reflog holds no leak

	flights   map[string]*flight
	queued    map[string]bool
	parked    map[string]string // queued work that must wait: the record that says so
	leaks     map[string]string // by task, what its session did to base
	redAt     string            // base, if it is known to fail the checks
	refusedAt map[string]string // by task, the base onto which the remote refused its work
	remote    remote

	inDoubt  bool               // the checks fail for a cause that may be no task's
	activity integrate.Activity // as the queue last heard it

	inquiries    map[string]*inquiry
	verifierDown bool    // it cannot work in this run
	unbilledUSD  float64 // what it has cost outside any run

	halt       string // why nothing more starts in this run
	limit      string // the limit that keeps ready tasks from starting
	waking     bool   // ready tasks wait for the pause to end
	signal     syscall.Signal
	stopping   bool // sessions are being stopped
	queueEnded bool
	stopQueue  context.CancelFunc
	idle       bool // nothing was running when it last decided
	unsettled  bool // it must decide again
	retriedAt  time.Time

	startedSessions bool
}

// Run drains the backlog: it takes the lock, finishes what a dead supervisor
// began, makes the preflight, and loops until nothing more can be done.
func Run(ctx context.Context, p *workspace.Project, o Options) (*Summary, error) {
	wake := make(chan os.Signal, 1)
	signal.Notify(wake, Wake) // for good: a late wake must not kill the process
	proc.WatchOrphans()
	lock := p.Supervisor(p.Config.BaseBranch)
	lease, err := lock.Take(200 * time.Millisecond)
	if errors.Is(err, store.ErrHeld) {
		return nil, fmt.Errorf("%w on %s (process %d); see autobuild status, or end it with: autobuild stop", ErrBusy, p.Config.BaseBranch, lock.Holder().PID)
	} else if err != nil {
		return nil, err
	}
	defer lease.Release()
	lease.Holder().Owner.End(time.Second)
	if err := lease.Sign(store.Holder{Owner: p.Owner}); err != nil {
		return nil, err
	}
	crash.Point("supervisor-locked")
	err = p.RepairRefs(ctx, p.Config.BaseBranch, func(news string) { o.Events.Say(event.Warning, "", news) })
	if err != nil {
		return nil, err
	}

	if p.Config.Fleet.On() && o.Sessions == nil {
		workers, err := fleet.Open(ctx, p, o.Events)
		if err != nil {
			return nil, err
		}
		defer workers.Close()
		if err := workers.Sweep(ctx); err != nil {
			return nil, err
		}
		o.Sessions, o.Checker = workers, cmp.Or[reaper.Checker](o.Checker, workers)
	}
	if o.Sessions == nil {
		crew := &runner.Launcher{Runners: runner.Runners{Store: p.Store, Pool: p.Pool}}
		defer crew.Close()
		o.Sessions = crew
	}
	if o.Checker == nil {
		o.Checker = reaper.Local{Pool: p.Pool}
	}
	l := &loop{
		Options: o, p: p, mail: mailbox.New(), began: time.Now(),
		flights: map[string]*flight{}, queued: map[string]bool{}, parked: map[string]string{}, leaks: map[string]string{},
		inquiries: map[string]*inquiry{}, refusedAt: map[string]string{},
	}
	if err := l.recover(ctx); err != nil {
		return nil, err
	}
	if err := l.open(ctx); err != nil {
		return nil, err
	}
	if err := lease.Sign(store.Holder{Owner: p.Owner, Activity: draining}); err != nil {
		return nil, err
	}
	var summary *Summary
	if err = l.serve(ctx, wake); err == nil {
		summary, err = l.close(ctx)
	}
	if err != nil {
		err = errors.Join(err, p.Pool.CheckDisk()) // git seldom names that cause
		l.notify(ctx, notifyHalt, "autobuild failed: "+err.Error())
		l.jobs.Wait()
		return nil, fmt.Errorf("%w; no work is lost, and the next run carries on", err)
	}
	return summary, nil
}

// recover finishes or takes back whatever a kill interrupted. After a clean end there is nothing to find.
func (l *loop) recover(ctx context.Context) (err error) {
	if l.run, err = l.p.Run(l.p.Config.BaseBranch); err != nil { // first, in case a newer autobuild wrote it
		return err
	}
	l.p.BreakStaleLocks()
	if l.records, err = l.p.Records(ctx, nil); err != nil {
		return err
	}
	if err := l.sweep(ctx, true); err != nil {
		return err
	}
	if err := integrate.Recover(ctx, l.p); err != nil {
		return err
	}
	for task, r := range l.records {
		started := r.Running()
		if started == nil || started.OnFleet() && l.p.Own(started) == nil {
			continue
		}
		if !l.Sessions.Live(task) {
			if err := l.Sessions.Adopt(ctx, task); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweep removes the worktrees of dead holders, or all idle ones, but none with unsaved work.
func (l *loop) sweep(ctx context.Context, all bool) error {
	_, err := l.p.Pool.Sweep(all, false, func(owner proc.Owner) bool { return l.p.Running(ctx, owner) })
	return err
}

// open makes the preflight, then carries on the open run or begins one.
func (l *loop) open(ctx context.Context) (err error) {
	resuming := l.run.Open()
	if err := l.remote.open(ctx, l); err != nil {
		return err
	}
	if l.Preflight != nil {
		if err := l.Preflight(ctx, resuming); err != nil {
			return err
		}
	}
	if l.prompt, err = prompt.Load(l.p.Repo.Dir, runner.Kind); err == nil {
		l.verifierPrompt, err = prompt.Load(l.p.Repo.Dir, verifier.Kind)
	}
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	if l.base, err = l.p.Snapshot(); err != nil {
		return err
	}
	if _, err := l.base.Find(l.Only...); err != nil {
		return err
	}
	if !resuming {
		l.run = l.run.Next(strings.ToLower(string(proc.NewOwner()[:8])), l.base.Base)
		err = os.RemoveAll(integrate.PassesDir(l.p))
	}
	if !l.Until.IsZero() || time.Now().After(l.run.Until) {
		l.run.Until = l.Until
	}
	if !l.ReapOnly {
		l.run.Only, l.run.Parallel, l.run.BudgetUSD = l.Only, l.p.Config.MaxParallel, l.p.Config.RunBudgetUSD
	}
	if err := errors.Join(err, l.p.KeepConfig(), l.p.IgnoreLogs(), l.saveRun()); err != nil {
		return err
	}
	crash.Point("run-opened")
	if !l.ReapOnly {
		verb := map[bool]string{false: "starting", true: "resuming"}[resuming]
		what := map[bool]string{false: "run " + l.run.ID, true: "the tasks"}[l.Part] // the whole has an id of its own
		l.Events.Say(event.RunStarted, "", fmt.Sprintf("%s %s on %s (%s, up to %s at once)",
			verb, what, l.p.Config.BaseBranch, l.p.Config.Integration, text.Count(l.p.Config.MaxParallel, "session")))
		l.announcePause()
	}
	return l.reload(ctx)
}

// saveRun stores the run's record. Reaping begins no run of its own.
func (l *loop) saveRun() error {
	if l.ReapOnly && l.run.Version == 0 {
		return nil
	}
	return l.p.SaveRun(l.run)
}

// serve loops until there is nothing left to wait for.
func (l *loop) serve(ctx context.Context, wake <-chan os.Signal) error {
	const look = 500 * time.Millisecond // how often base is looked at
	background, cancel := context.WithCancel(ctx)
	defer l.jobs.Wait()
	defer cancel()
	l.stopQueue = cancel
	l.queue = integrate.NewQueue(l.p, l.Checker, listener{l, ctx}, l.Events)
	l.jobs.Go(func() {
		err := l.queue.Run(background)
		l.mail.Post(func() error { return l.queueFailed(background, err) })
	})
	l.jobs.Go(func() { l.keepPacked(background) })
	ticker := time.NewTicker(look)
	defer ticker.Stop()
	for changed := true; ; {
		if len(l.Signals) > 0 { // before anything more is started
			l.interrupt((<-l.Signals).(syscall.Signal))
			changed = true
		}
		if changed {
			if over, err := l.decide(ctx, background); over || err != nil {
				return err
			}
		}
		var err error
		changed = true
		select {
		case <-l.mail.Bell():
			err = l.mail.Deliver()
		case <-wake:
			err = l.reload(ctx)
		case <-ticker.C:
			changed, err = l.tick(ctx)
		case sig := <-l.Signals:
			l.interrupt(sig.(syscall.Signal))
		case <-ctx.Done():
			return ctx.Err()
		}
		if err != nil {
			return err
		}
	}
}

func (l *loop) queueFailed(background context.Context, err error) error {
	l.queueEnded, l.inDoubt = true, false
	clear(l.queued)
	if halt, ok := errors.AsType[integrate.Halt](err); ok {
		l.haltRun(halt.Error())
	} else if errors.Is(err, sandbox.ErrCannotStart) {
		l.haltRun(err.Error())
	} else if background.Err() == nil {
		full := l.p.Pool.CheckDisk()
		if full == nil {
			return err
		}
		l.haltRun(full.Error())
	}
	return nil
}

// haltRun starts nothing more. What is running still finishes, and lands if it can.
func (l *loop) haltRun(reason string) {
	if l.halt == "" {
		l.halt = reason
		l.Events.Say(event.Halted, "", reason)
	}
}

// interrupt acts on a signal. The run stays open, whichever it is.
func (l *loop) interrupt(sig syscall.Signal) {
	gentle := sig == syscall.SIGINT && l.signal == 0
	l.signal = sig
	switch {
	case gentle:
		l.Events.Say(event.Note, "", "starting nothing more, and finishing what is running; press Ctrl-C again to stop that too")
	case sig == syscall.SIGHUP: // the next run adopts the sessions
		l.stopQueue()
	case !l.stopping:
		l.stopping = true
		l.stopQueue()
		l.Events.Say(event.Note, "", "stopping the sessions and saving their work")
	}
}

// ending is why the run ends with work that it could have started, or "".
func (l *loop) ending() string {
	if l.signal != 0 {
		return "interrupted"
	}
	return cmp.Or(l.halt, l.limit)
}
