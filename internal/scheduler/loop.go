package scheduler

import (
	"context"
	"os"
	"sync"
	"syscall"
	"time"

	"autobuild/integrate"
	"autobuild/internal/event"
	"autobuild/internal/mailbox"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// loop is a supervisor. All of it belongs to one goroutine: what runs in the background reports back through mail.
type loop struct {
	Options
	p        *workspace.Project
	checker  reaper.Checker
	strategy integrate.Strategy
	mail     *mailbox.Mailbox
	jobs     sync.WaitGroup // what must end before the lock is let go
	began    time.Time

	facts
	// A task passes through these in turn.
	attempts attempts
	gates    gateRuns
	merging  merging
	remote   remote

	opened    map[string]openedView // by task, as it was last acted on
	unchecked map[string]bool       // the tasks of which it has said that they have no checks

	shutdown  shutdown
	waking    bool // ready tasks wait for a pause to end
	idle      bool // nothing was running when it last decided
	unsettled bool // it must decide again
}

func newLoop(p *workspace.Project, o Options) *loop {
	return &loop{
		Options:  o,
		p:        p,
		mail:     mailbox.New(),
		began:    time.Now(),
		facts:    facts{leaks: map[string]string{}},
		attempts: attempts{running: map[string]attempt{}},
		gates:    gateRuns{running: map[string]gateRun{}},
		merging:  merging{queued: map[string]bool{}, parked: map[string]string{}, refusedAt: map[string]string{}},

		unchecked: map[string]bool{},
	}
}

func (l *loop) warn(message string) { l.Events.Say(event.Warning, "", message) }

// serve loops until there is nothing left to wait for.
func (l *loop) serve(ctx context.Context, wake <-chan os.Signal) error {
	background, cancel := context.WithCancel(ctx)
	defer l.jobs.Wait()
	defer cancel()
	l.shutdown.stopBackground = cancel
	l.startQueue(ctx, background)
	l.jobs.Go(func() { l.keepPacked(background) })
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	for changed := true; ; {
		if len(l.Signals) > 0 { // before anything more is started
			l.shutdown.interrupt(<-l.Signals, l.Events)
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
			l.shutdown.interrupt(sig, l.Events)
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
}

// tick is the cheap look that notices a person's commits and the passing of time. It reports whether to decide again.
func (l *loop) tick(ctx context.Context) (bool, error) {
	moved, err := l.catchUp(ctx)
	return moved || l.isDue(time.Now()) || l.openedChanged(), err
}

// isDue reports whether something waits on the clock, or on what sends no event.
func (l *loop) isDue(now time.Time) bool {
	limitMayEndRun := l.shutdown.limit != nil && len(l.attempts.running) == 0
	switch {
	case (l.waking || limitMayEndRun) && !l.paused(now):
		return true
	case l.shutdown.stopping, l.overtime(now) != nil:
		return true
	case len(l.merging.parked) > 0, l.remote.due(now):
		return true
	}
	for task := range l.attempts.running {
		if l.unwanted(task) {
			return true
		}
	}
	return false
}

// decide acts on the facts, and reports whether the run is over.
func (l *loop) decide(ctx, background context.Context) (over bool, err error) {
	if l.shutdown.signal == syscall.SIGHUP {
		return true, nil
	}
	l.unsettled = false
	if l.run.Barred != "" && !l.ReapOnly {
		l.halt(l.run.Barred)
	}
	if err := l.collect(ctx); err != nil {
		return false, err
	}
	if err := l.tendOpened(ctx); err != nil {
		return false, err
	}
	b := l.board()
	l.shutdown.limit, l.waking = nil, false
	// Gates come before launch, so finished work has the first claim on the budget.
	if err := l.runGates(ctx, background, b); err != nil {
		return false, err
	}
	l.submit(ctx, b, false)
	if err := l.launch(ctx, b); err != nil {
		return false, err
	}
	l.reportActivity()
	l.stopUnwanted()
	l.pollRemote(background)
	if l.isBusy() || l.unsettled {
		l.idle = false
		return false, nil
	}
	return l.atRest(ctx, b)
}

func (l *loop) isBusy() bool {
	return len(l.attempts.running)+len(l.gates.running)+len(l.merging.queued) > 0 || l.remote.busy
}

// atRest decides whether to end, now that nothing is running.
func (l *loop) atRest(ctx context.Context, b *board) (over bool, err error) {
	if l.shutdown.signal != 0 {
		return true, nil
	}
	if !l.idle { // a last look, so that what a person did a moment ago counts
		l.idle = true
		if err := l.reload(ctx); err != nil {
			return false, err
		}
		l.submit(ctx, l.board(), true)
		l.nudge()
		return false, nil
	}
	onlyRedIsLeft := b.parkedOnRed > 0 && len(b.ready) == 0
	if onlyRedIsLeft && !l.Wait && !l.ReapOnly {
		l.haltOnRedBase()
	}
	if len(b.refused) > 0 && !l.Wait || len(b.refused) >= refusedTries {
		l.haltOnRefusals(b.refused)
	}
	switch {
	case l.ReapOnly, l.shutdown.halted != "", l.shutdown.limit != nil:
		return true, nil
	case l.waking:
		return false, nil
	case l.overtime(time.Now()) != nil:
		return true, nil
	}
	return !l.Wait && !l.remote.waiting, nil
}

// nudge has the loop decide once more.
func (l *loop) nudge() { l.mail.Post(func() error { return nil }) }

// again has the loop decide once more, and not end before it has.
func (l *loop) again() {
	l.unsettled = true
	l.nudge()
}
