package scheduler

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/event"
	"autobuild/reaper"
	"autobuild/session/query"
)

// gateRuns are the work gates, which finished work passes before it joins the merge queue.
type gateRuns struct {
	reaper.WorkGates
	running     map[string]gateRun // by task
	down        bool               // they cannot work in this run
	unbilledUSD float64            // what they have cost outside any run
}

// gateRun is one gate, looking at one task's work.
type gateRun struct {
	capUSD float64
	cancel context.CancelFunc
}

func (g *gateRuns) has(task string) bool {
	_, found := g.running[task]
	return found
}

// reservedUSD is what the run's budget must allow for, besides what its records show.
func (g *gateRuns) reservedUSD() float64 {
	sum := g.unbilledUSD
	for _, run := range g.running {
		sum += run.capUSD
	}
	return sum
}

// dueGate is a gate that has yet to look at a record's work.
type dueGate struct {
	gate   reaper.Gate
	record *store.Record
}

// runGates acts on what the gates have found of finished work, and starts those that have yet to decide.
func (l *loop) runGates(ctx, background context.Context, b *board) error {
	for task, run := range l.gates.running {
		r := l.records[task]
		if l.unwanted(task) || r == nil || r.State != backlog.StateQueued {
			run.cancel()
		}
	}
	due, err := l.judgeAtGates(ctx, b.finished)
	if err != nil {
		return err
	}
	if len(due) == 0 || l.gates.down || background.Err() != nil {
		return nil
	}
	if l.waitOutPause() {
		return nil
	}
	free := max(0, l.p.Config.MaxParallelChecks-len(l.gates.running))
	due = due[:min(len(due), free)]
	for i, d := range due {
		limit, err := b.reserve(len(due)-i+b.startable(), d.record.Used.CostUSD)
		if err != nil {
			l.shutdown.limit = err
			break
		}
		if err := l.startGate(ctx, background, d, limit); err != nil {
			return err
		}
	}
	return nil
}

// judgeAtGates judges the work that a gate has stopped, and lists the gates that must still look.
func (l *loop) judgeAtGates(ctx context.Context, finished []*store.Record) (due []dueGate, err error) {
	for _, r := range finished {
		gate, f := l.gates.Stopping(r)
		if gate == nil {
			continue
		}
		if l.base.Task(r.Task).Hash != r.Hash {
			f = reaper.TextChanged()
		}
		if f == nil {
			due = append(due, dueGate{gate, r})
			continue
		}
		l.again()
		if err := l.judge(ctx, r, f); err != nil {
			return nil, err
		}
	}
	return due, nil
}

// openInquiry sends work back from the merge queue to the gates, with a question on what it does to base's tests.
func (l *loop) openInquiry(r *store.Record, f *reaper.Finding) error {
	r.Set(backlog.StateQueued, store.Complete, "")
	r.OpenInquiry(f.Tests, f.Evidence)
	if err := l.p.Append(r, store.Verified); err != nil && !errors.Is(err, store.ErrStale) {
		return err
	}
	return l.refresh(r.Task)
}

// lookAgain sends a task back from the merge queue for another second look, at base as it now is.
func (l *loop) lookAgain(ctx context.Context, r *store.Record, f *reaper.Finding) error {
	l.Events.Say(event.Note, r.Task, f.Reason)
	r.Set(backlog.StateQueued, store.NothingToChange, "")
	r.Verification = store.Verification{}
	if err := l.p.Append(r, store.Verified); err != nil && !errors.Is(err, store.ErrStale) {
		return err
	}
	if _, err := l.catchUp(ctx); err != nil {
		return err
	}
	return l.refresh(r.Task)
}

// closingOnto is the commit on which a task would be closed with no change, or "" if it has work.
func (l *loop) closingOnto(ctx context.Context, r *store.Record) (string, error) {
	if !r.Closes() {
		return "", nil
	}
	onto, err := l.strategy.Onto(ctx, l.base, r.Task)
	if _, found := errors.AsType[*reaper.Finding](err); found { // the merge queue will find the same
		return r.Fork, nil
	}
	return onto, err
}

// startGate runs a gate in the background. The decision after its end acts on what it found.
func (l *loop) startGate(ctx, background context.Context, d dueGate, limit budget.Cap) error {
	r := d.record
	onto, err := l.closingOnto(ctx, r)
	if err != nil {
		return err
	}
	work := reaper.Work{
		Task:    l.base.Task(r.Task),
		Record:  r,
		Onto:    onto,
		Config:  l.p.Config,
		Repo:    l.p.Repo,
		Pool:    l.p.Pool,
		Checker: l.checker,
		Cap:     limit,
		Backlog: l.base.Base,
	}
	if l.hasRun() {
		work.Run = l.run.ID
	}
	gateCtx, cancel := context.WithCancel(background)
	l.gates.running[r.Task] = gateRun{capUSD: limit.USD(), cancel: cancel}
	began := time.Now()
	l.jobs.Go(func() {
		defer cancel()
		var finding *reaper.Finding
		var failure error
		work.Changes, failure = l.p.Changes(r.Fork, r.Work)
		if failure == nil {
			finding, failure = d.gate.Inspect(gateCtx, work)
		}
		l.mail.Post(func() error {
			if failure == nil {
				l.gates.Remember(d.gate, r, finding)
			}
			return l.gateEnded(d, began, failure)
		})
	})
	return nil
}

// gateEnded frees a gate's slot. If it could not decide, that is no fault of the work's, which stays queued.
func (l *loop) gateEnded(d dueGate, began time.Time, failure error) error {
	task := d.record.Task
	delete(l.gates.running, task)
	if err := l.refresh(task); err != nil {
		return err
	}
	if now := l.records[task]; now != nil && !l.hasRun() {
		l.gates.unbilledUSD += max(0, now.CostUSD-d.record.CostUSD)
	}
	overtaken := errors.Is(failure, store.ErrStale) || errors.Is(failure, context.Canceled)
	if failure == nil || overtaken {
		return nil
	}
	cutShort, ok := errors.AsType[*query.Failure](failure)
	if !ok {
		return fmt.Errorf("the %s could not look at %s: %w", d.gate.Name(), task, failure)
	}
	switch policy := reaper.PolicyFor(cutShort.Cause); policy.Effect {
	case reaper.PauseRun:
		return l.pause(began, cutShort.ResetAt, cutShort.Message)
	case reaper.HaltRun:
		l.gates.down = true
		l.halt(strings.ReplaceAll(policy.GateHalts, "{gate}", d.gate.Name()) + ": " + cutShort.Message)
	}
	return nil
}
