package request

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/proc"
	"autobuild/internal/scheduler"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// engine works on one request, whose lock it holds.
type engine struct {
	Options
	p       *workspace.Project
	r       *Record
	journal sync.Mutex // over r, while planners run side by side

	// These are for the summary, and are not stored.
	signal      syscall.Signal // that interrupted the work
	outOfBudget bool
	account     string // the validator's description of the result
}

func (e *engine) openAndRun(ctx context.Context) error {
	err := e.interruptible(ctx, e.open)
	if e.signal != 0 {
		e.r.State = Running // and so shown as Interrupted
		return nil
	}
	if err != nil {
		return err
	}
	if err := e.run(ctx); err != nil {
		// Something may have been spent by now, so err is not wrapped: it must not count as a refusal.
		return fmt.Errorf("%s; nothing is lost, so carry on with: autobuild resume %s", err.Error(), e.r.ID)
	}
	return nil
}

// run takes the request as far as it can go, and stores how that ended.
func (e *engine) run(ctx context.Context) error {
	err := e.advance(ctx)
	if err != nil && e.signal != 0 {
		return nil // the record stays Running
	}
	end, ok := endingOf(err)
	if !ok {
		return err
	}
	e.r.State, e.r.Reason, e.r.ResetAt = end.state, end.reason, end.resetAt
	e.outOfBudget = end.outOfBudget
	if err := errors.Join(e.save(), e.writeQuestionsFile()); err != nil {
		return err
	}
	if e.r.Kind != KindPlan {
		e.notify(ctx)
	}
	return nil
}

// advance takes the steps that are left. It returns nil once the request is done.
func (e *engine) advance(ctx context.Context) error {
	if err := e.plan(ctx); err != nil {
		return err
	}
	if e.r.Kind == KindPlan {
		return e.writeTaskFiles(ctx)
	}
	return e.build(ctx)
}

// notify tells the user's notify command how the request ended.
func (e *engine) notify(ctx context.Context) {
	r := e.r
	kind := "halt"
	switch r.State {
	case Done:
		kind = "done"
	case Asking:
		kind = "needs_human"
	}
	message := fmt.Sprintf("%s (%s): %s %s %s", r.title(), r.ID, r.State, r.Reason, r.PRURL)
	scheduler.Notify(ctx, e.p, e.Events, kind, text.Line(message))
}

// interruptible runs a step that a signal cancels. The scheduler reads the signals by itself.
func (e *engine) interruptible(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case sig := <-e.Signals:
			e.signal = sig.(syscall.Signal)
			cancel()
		case <-ctx.Done():
		}
	})
	err := step(ctx)
	cancel()
	watcher.Wait()
	if e.signal != 0 {
		return context.Canceled
	}
	return err
}

// save stores the record, and keeps git from pruning the commits that it names.
func (e *engine) save() error {
	r := e.r
	r.Version = store.Version
	r.Updated = time.Now().UTC()
	r.Reason = text.Redact(r.Reason)
	commit, err := e.p.SaveRequest(r.ID, r.commit, r, r.Start, r.Head, r.Merged)
	if err != nil {
		return err
	}
	r.commit = commit
	return nil
}

func (e *engine) warn(message string) { e.Events.Say(event.Warning, "", message) }

func (e *engine) note(message string) { e.Events.Say(event.Note, "", message) }

// sweep removes the worktrees whose holders are dead and, with idle, those that nothing is using.
func (e *engine) sweep(ctx context.Context, idle bool) error {
	alive := func(owner proc.Owner) bool { return e.p.Running(ctx, owner) }
	_, err := e.p.Pool.Sweep(idle, false, alive)
	return err
}

// contains reports whether ancestor is in the history of commit. It is not if either is "".
func (e *engine) contains(ctx context.Context, commit, ancestor string) (bool, error) {
	if commit == "" || ancestor == "" {
		return false, nil
	}
	return e.p.Repo.Contains(ctx, commit, ancestor)
}
