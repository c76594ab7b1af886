package scheduler

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/integrate/pr"
	"autobuild/integrate/queue"
	"autobuild/internal/config"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/fleet"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/reaper/verifier"
	"autobuild/session/prompt"
	"autobuild/session/runner"
)

// connect chooses where sessions and checks run: on the fleet if the settings name one, else on this machine.
func (l *loop) connect(ctx context.Context) (disconnect func(), err error) {
	if !l.p.Config.Fleet.On() {
		launcher := &runner.Launcher{Runners: runner.Runners{Store: l.p.Store, Pool: l.p.Pool}}
		l.attempts.place = launcher
		l.checker = reaper.Local{Pool: l.p.Pool}
		return launcher.Close, nil
	}
	workers, err := fleet.Open(ctx, l.p, l.Events)
	if err != nil {
		return nil, err
	}
	if err := workers.Sweep(ctx); err != nil {
		workers.Close()
		return nil, err
	}
	l.attempts.place = workers
	l.checker = workers
	return workers.Close, nil
}

// chooseStrategy chooses how checked work is delivered.
func (l *loop) chooseStrategy(ctx context.Context) (integrate.Strategy, error) {
	switch l.p.Config.Integration {
	case config.ModeAutoMerge:
		return &integrate.Land{Project: l.p, Events: l.Events, Moved: l.baseMoved}, nil
	case config.ModePR:
		return pr.New(ctx, integrate.Branch{Project: l.p, Events: l.notifyingEvents(ctx)}, l.Only)
	}
	return integrate.Branch{Project: l.p, Events: l.Events}, nil
}

// recover finishes or takes back whatever a kill interrupted. After a clean end there is nothing to find.
func (l *loop) recover(ctx context.Context) (err error) {
	l.run, err = l.p.Run(l.p.Config.BaseBranch) // first, in case a newer autobuild wrote it
	if err != nil {
		return err
	}
	l.p.BreakStaleLocks()
	l.records, err = l.p.Records(ctx, nil)
	if err != nil {
		return err
	}
	if err := l.sweep(ctx); err != nil {
		return err
	}
	if err := integrate.Recover(ctx, l.p); err != nil {
		return err
	}
	if l.run.Open() {
		if err := integrate.DeleteLandedBranches(ctx, l.p, store.Sorted(l.records)); err != nil {
			return err
		}
	}
	for task, r := range l.records {
		started := r.Running()
		if started == nil {
			continue
		}
		onAnothersFleet := started.OnFleet() && l.p.Own(started) == nil
		if onAnothersFleet || l.attempts.place.Live(task) {
			continue
		}
		if err := l.attempts.place.Adopt(ctx, task); err != nil {
			return err
		}
	}
	return nil
}

// sweep removes the idle worktrees and those of dead holders, but none with unsaved work.
func (l *loop) sweep(ctx context.Context) error {
	_, err := l.p.Pool.Sweep(true, false, func(owner proc.Owner) bool { return l.p.Running(ctx, owner) })
	return err
}

// open makes the preflight, then carries on the open run or begins one.
func (l *loop) open(ctx context.Context) (err error) {
	resuming := l.run.Open()
	l.strategy, err = l.chooseStrategy(ctx)
	if err != nil {
		return workspace.Refuse("%w", err)
	}
	if err := l.openRemote(ctx); err != nil {
		return err
	}
	if l.Preflight != nil {
		if err := l.Preflight(ctx, resuming); err != nil {
			return err
		}
	}
	if err := l.loadPromptAndGates(); err != nil {
		return workspace.Refuse("%w", err)
	}
	l.base, err = l.p.Snapshot()
	if err != nil {
		return err
	}
	if _, err := l.base.Find(l.Only...); err != nil {
		return err
	}
	if err := l.rehearse(ctx); err != nil {
		return err
	}
	if err := l.openRun(resuming); err != nil {
		return err
	}
	crash.Point("run-opened")
	if !l.ReapOnly {
		l.announceRun(resuming)
		l.announcePause()
		if err := l.takeBackIdle(ctx); err != nil {
			return err
		}
	}
	return l.reload(ctx)
}

// loadPromptAndGates reads the prompts once, since the checkout is a person's to change.
func (l *loop) loadPromptAndGates() (err error) {
	l.attempts.prompt, err = prompt.Load(l.p.Repo.Dir, runner.Kind)
	if err != nil {
		return err
	}
	l.gates.WorkGates, err = verifier.Gates(l.p, l.Events)
	return err
}

// openRun stores the run's record, with what this supervisor was asked for.
func (l *loop) openRun(resuming bool) error {
	if !resuming {
		id := strings.ToLower(string(proc.NewOwner()[:8]))
		l.run = l.run.Next(id, l.base.Base)
		if err := os.RemoveAll(queue.PassesDir(l.p)); err != nil {
			return err
		}
	}
	if !l.Until.IsZero() || time.Now().After(l.run.Until) {
		l.run.Until = l.Until
	}
	if !l.ReapOnly {
		l.run.Only = l.Only
		l.run.Parallel = l.p.Config.MaxParallel
		l.run.BudgetUSD = l.shownBudget()
	}
	return errors.Join(l.p.KeepConfig(), l.p.IgnoreLogs(), l.saveRun())
}

// shownBudget is what other commands show as this run's budget.
func (l *loop) shownBudget() float64 {
	const almostNothing = 0.001 // zero would be no limit
	b := reaper.RunBudget(l.p.Config, l.SpentUSD)
	if !b.Limited() {
		return 0
	}
	return max(b.Left(), almostNothing)
}

func (l *loop) announceRun(resuming bool) {
	verb := "starting"
	if resuming {
		verb = "resuming"
	}
	what := "run " + l.run.ID
	if l.Part { // the whole has an id of its own
		what = "the tasks"
	}
	c := l.p.Config
	l.Events.Say(event.RunStarted, "", fmt.Sprintf("%s %s on %s (%s, up to %s at once)",
		verb, what, c.BaseBranch, c.Integration, text.Count(c.MaxParallel, "session")))
}

// hasRun reports whether the run has a record. Reaping begins no run of its own.
func (l *loop) hasRun() bool { return !l.ReapOnly || l.run.Version != 0 }

func (l *loop) saveRun() error {
	if !l.hasRun() {
		return nil
	}
	return l.p.SaveRun(l.run)
}
