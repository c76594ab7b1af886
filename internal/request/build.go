package request

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"autobuild/backlog"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// build runs the tasks and validates what they come to, until that can be delivered.
func (e *engine) build(ctx context.Context) error {
	for {
		if err := e.stage(ctx); err != nil {
			return err
		}
		rows, err := e.finishTasks(ctx)
		if err != nil {
			return err
		}
		planned := len(e.r.Tasks)
		err = e.interruptible(ctx, func(ctx context.Context) error { return e.validateAndDeliver(ctx, rows) })
		addedFixes := len(e.r.Tasks) > planned
		if err != nil || !addedFixes {
			return err
		}
	}
}

func (e *engine) validateAndDeliver(ctx context.Context, rows []status.Row) error {
	verdict, err := e.validate(ctx, rows)
	if verdict == nil {
		return err
	}
	return e.deliver(ctx, rows, verdict)
}

// finishTasks runs the scheduler until every task is done, and returns them all.
func (e *engine) finishTasks(ctx context.Context) ([]status.Row, error) {
	for {
		overview, err := status.Read(ctx, e.p, false)
		if err != nil {
			return nil, err
		}
		if err := e.syncQuestions(overview.Tasks); err != nil {
			return nil, err
		}
		hasNewCommits := slices.ContainsFunc(overview.Tasks, func(row status.Row) bool { return row.NewCommits })
		if len(unfinished(overview.Tasks)) == 0 && !isOpen(overview.Run) && !hasNewCommits {
			return overview.Tasks, nil
		}
		run, err := e.runScheduler(ctx, overview.Run)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(e.syncQuestions(run.Tasks), e.save()); err != nil {
			return nil, err
		}
		if len(unfinished(run.Tasks)) == 0 && !run.Halted {
			return run.Tasks, nil
		}
		if err := e.unblock(ctx, run); err != nil {
			return nil, err
		}
	}
}

// runScheduler works on the run branch's tasks. last is the latest run there, if any.
func (e *engine) runScheduler(ctx context.Context, last *status.Run) (*scheduler.Summary, error) {
	work, err := e.workBudget(ctx)
	if err != nil {
		return nil, err
	}
	o := scheduler.Options{Part: true, SpentUSD: work.Spent, Events: e.Events, Signals: e.Signals}
	if isOpen(last) { // the scheduler carries on with that run, and counts its cost by itself
		o.SpentUSD -= last.CostUSD
	}
	if e.View != nil {
		events, end := e.View(e.p)
		defer end()
		o.Events = events
	}
	run, err := scheduler.Run(ctx, e.p, o)
	if err != nil {
		return nil, err
	}
	if run.ExitCode > exitSignal {
		e.signal = syscall.Signal(run.ExitCode - exitSignal)
		return nil, context.Canceled
	}
	return run, nil
}

// unblock follows a run that left work. It returns nil if a person has given an answer, so that another is worth it.
func (e *engine) unblock(ctx context.Context, run *scheduler.Summary) error {
	if run.OutOfBudget {
		return e.workBudgetSpent()
	}
	if run.Ending != "" {
		return stop("%s", run.Ending)
	}
	answered := false
	err := e.interruptible(ctx, func(ctx context.Context) (err error) {
		answered, err = e.askPerson(ctx)
		return err
	})
	if answered || err != nil {
		return err
	}
	if err := e.r.waitForAnswers(); err != nil {
		return err
	}
	return stop("%s", whyStuck(unfinished(run.Tasks)))
}

// isOpen reports whether there is a run, and a kill or a signal kept it from ending.
func isOpen(run *status.Run) bool { return run != nil && run.Ended.IsZero() }

// unfinished lists the tasks that are still to be done. A draft is a follow-up that nobody has asked for.
func unfinished(rows []status.Row) []status.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row status.Row) bool {
		unwanted := row.Task.Status == backlog.Draft || row.Task.Status == backlog.Cancelled
		return unwanted || row.State == backlog.StateDone
	})
}

// whyStuck describes unfinished tasks. It leaves out those that merely wait for others, unless all do.
func whyStuck(rows []status.Row) string {
	waits := func(row status.Row) bool { return row.State == backlog.StateWaiting }
	stuck := slices.DeleteFunc(slices.Clone(rows), waits)
	if len(stuck) == 0 {
		stuck = rows
	}
	var reasons []string
	for _, row := range stuck {
		reasons = append(reasons, fmt.Sprintf("%s is %s: %s", row.ID, row.State, oneLine(row.Reason, 600)))
	}
	return text.Head(strings.Join(reasons, "; "), 4<<10)
}
