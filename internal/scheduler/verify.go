package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/reaper/verifier"
	"autobuild/session/query"
)

// inquiry is a running verification.
type inquiry struct {
	capUSD float64
	cancel context.CancelFunc
}

// verify acts on the verdicts that keep finished work from the queue, and asks for those that are missing.
// It comes before launch, so finished work has the first claim on the budget.
func (l *loop) verify(ctx, background context.Context, b *board) error {
	for task, q := range l.inquiries {
		if r := l.records[task]; l.unwanted(task) || r == nil || r.State != backlog.StateQueued {
			q.cancel()
		}
	}
	var due []*store.Record
	for _, r := range b.finished {
		if !verifier.Needed(l.p, r) {
			continue
		}
		f := verifier.Finding(r)
		if l.base.Task(r.Task).Hash != r.Hash {
			f = reaper.TextChanged()
		}
		if f == nil {
			due = append(due, r)
			continue
		}
		l.again()
		if err := l.judge(ctx, r, f); err != nil {
			return err
		}
	}
	if len(due) == 0 || l.verifierDown || background.Err() != nil {
		return nil
	}
	if l.paused(time.Now()) {
		l.limit, l.waking = l.overtime(l.run.PausedUntil), true
		return nil
	}
	c := l.p.Config
	due = due[:min(len(due), max(0, c.MaxParallelChecks-len(l.inquiries)))]
	for i, r := range due {
		left := b.left() - l.unbilledUSD
		if c.RunBudgetUSD > 0 && left < reaper.Cent/2 {
			l.limit = b.spent()
			break
		}
		capUSD := b.share(left, len(due)-i+max(0, min(len(b.ready), c.MaxParallel-b.running)), r.Used.CostUSD)
		b.reservedUSD += capUSD
		l.inquire(background, r, capUSD)
	}
	return nil
}

// inquire verifies work in the background. The verifier stores what it finds, even if the loop has ended.
func (l *loop) inquire(background context.Context, r *store.Record, capUSD float64) {
	ctx, cancel := context.WithCancel(background)
	l.inquiries[r.Task] = &inquiry{capUSD, cancel}
	job, began := verifier.Job{Task: l.base.Task(r.Task), Backlog: l.base.Base, Record: r, Prompt: l.verifierPrompt, Run: l.run.ID, CapUSD: capUSD}, time.Now()
	if l.run.Version == 0 { // reaping begins no run of its own
		job.Run = ""
	}
	l.Events.Say(event.Verifying, r.Task, "the verifier is reading its work")
	l.jobs.Go(func() {
		defer cancel()
		cost, failure := verifier.Verify(ctx, l.p, job)
		l.mail.Post(func() error {
			if delete(l.inquiries, r.Task); job.Run == "" {
				l.unbilledUSD += cost.CostUSD
			}
			if err := l.refresh(r.Task); err != nil {
				return err
			}
			if f, ok := errors.AsType[*query.Failure](failure); ok {
				return l.cutShort(f, began)
			} else if errors.Is(failure, store.ErrStale) {
				return nil
			} else if failure != nil {
				return fmt.Errorf("verifying %s: %w", r.Task, failure)
			}
			v := l.records[r.Task].Verification
			l.Events.Emit(event.Event{
				Kind: event.Verified, Task: r.Task, Cause: string(v.Outcome), CostUSD: v.CostUSD,
				Message: fmt.Sprintf("the verifier's verdict: %s (%s)", v.Outcome, text.Spend(v.CostUSD, v.Estimate, v.Unpriced)),
			})
			return nil
		})
	})
}

// cutShort acts on a verification that ended through no fault of the work, which stays queued.
func (l *loop) cutShort(f *query.Failure, began time.Time) error {
	if f.Reason == query.Limit {
		return l.pause(began, f.ResetAt, f.Message)
	}
	if why := map[query.Reason]string{
		query.Auth: "the verifier's agent is not logged in: ", query.Credit: "the verifier's account has no credit: ", query.CannotStart: "the verifier cannot start: ",
	}[f.Reason]; why != "" {
		l.verifierDown = true
		l.haltRun(why + f.Message)
	}
	return nil
}
