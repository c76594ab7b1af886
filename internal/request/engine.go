package request

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/request/plan"
	"autobuild/internal/scheduler"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/query"
)

// maxAskRounds is how often the classifier may come back with questions.
const maxAskRounds = 3

// engine works on one request, whose lock it holds.
type engine struct {
	Options
	p       *workspace.Project
	r       *Record
	journal sync.Mutex // over r, while planners run side by side
	signal  syscall.Signal
	account string
}

// ending is how a step says that the request goes no further for now.
type ending struct {
	state  State
	reason string
}

func (e ending) Error() string { return e.reason }

func stop(format string, args ...any) error { return ending{Stopped, fmt.Sprintf(format, args...)} }

func (e *engine) save() (err error) {
	r := e.r
	r.Version, r.Updated, r.Reason = store.Version, time.Now().UTC(), text.Redact(r.Reason)
	commit, err := e.p.SaveRequest(r.ID, r.commit, r, r.Start, r.Head, r.Merged)
	if err == nil {
		r.commit = commit
	}
	return err
}

// Earlier implements plan.Journal.
func (e *engine) Earlier(step string) ([]query.Turn, int) {
	e.journal.Lock()
	defer e.journal.Unlock()
	return slices.Clone(e.r.Turns[step]), query.DefaultTries + e.r.Before.Tries[step]
}

// Keep implements plan.Journal.
func (e *engine) Keep(step string, t query.Turn) error {
	e.journal.Lock()
	defer e.journal.Unlock()
	crash.Point("reply-received")
	if e.r.Turns == nil {
		e.r.Turns = map[string][]query.Turn{}
	}
	e.r.Turns[step] = append(e.r.Turns[step], t)
	return e.save()
}

// renew gives a request that was stopped its budgets, tries and fix rounds again. A kill renews nothing.
func (e *engine) renew(ctx context.Context) error {
	planning, _ := e.r.costs()
	work, err := e.workUSD(ctx)
	e.r.Before = allowance{PlanUSD: planning.CostUSD, WorkUSD: work, FixRounds: e.r.FixRounds, Tries: map[string]int{}}
	for step, turns := range e.r.Turns {
		for _, t := range turns {
			if t.Stop == "" {
				e.r.Before.Tries[step]++
			}
		}
	}
	return err
}

// workUSD is what all but planning has cost.
func (e *engine) workUSD(ctx context.Context) (float64, error) {
	records, err := e.p.Records(ctx, nil)
	l := e.r.listing(records)
	return l.CostUSD - l.Planning.CostUSD, err
}

// run takes the request as far as it can go, and stores how that ended.
func (e *engine) run(ctx context.Context) error {
	r := e.r
	err := e.plan(ctx)
	if err == nil && r.Kind == KindPlan {
		err = e.write(ctx)
	} else if err == nil {
		err = e.build(ctx)
	}
	end, ended := errors.AsType[ending](err)
	if failure, ok := errors.AsType[*query.Failure](err); ok && failure.Cause != store.Stopped {
		advice := map[store.Cause]string{store.NoLogin: "; the agent is not logged in, so log in first", store.NoCredit: "; the account has no credit, so add some first"}
		end, ended, r.ResetAt = ending{Stopped, err.Error() + advice[failure.Cause]}, true, failure.ResetAt
	}
	switch {
	case err == nil:
		end.state = Done
	case e.signal != 0:
		return nil
	case !ended:
		return err
	}
	r.State, r.Reason = end.state, end.reason
	if err := errors.Join(e.save(), e.postQuestions()); err != nil || r.Kind == KindPlan {
		return err
	}
	kind := map[State]string{Done: "done", Asking: "needs_human", Stopped: "halt", Failed: "halt"}[r.State]
	scheduler.Notify(ctx, e.p, e.Events, kind, text.Line(fmt.Sprintf("%s (%s): %s %s %s", r.title(), r.ID, r.State, r.Reason, r.PRURL)))
	return nil
}

// interruptible runs a step that a signal cancels. The loop reads the signals by itself.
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
	if watcher.Wait(); e.signal != 0 {
		return context.Canceled
	}
	return err
}

func (e *engine) desk(commit string) plan.Planner {
	return plan.Planner{
		Asker: query.Asker{Root: e.p.Repo.Dir, Config: e.p.Config, Pool: e.p.Pool}, Run: e.r.ID, Commit: commit, Journal: e, Events: e.Events,
	}
}

func (e *engine) brief() plan.Brief {
	b := plan.Brief{Request: e.r.Prompt, Checks: reaper.Commands(e.p.Config), MayAsk: e.r.Rounds < maxAskRounds}
	for _, q := range e.r.Questions {
		if q.Answer != "" {
			b.Answers = append(b.Answers, plan.Answer{Question: q.Text, Answer: q.Answer})
		}
	}
	return b
}

// plan fills in the record's tasks.
func (e *engine) plan(ctx context.Context) error {
	r := e.r
	if r.NoPlan && !r.Planned {
		r.Planned, r.Tasks = true, []plan.Task{plan.SingleTask(r.title(), r.Prompt)}
		return e.save()
	}
	for !r.Planned {
		if err := e.interruptible(ctx, e.awaitAnswers); err != nil {
			return err
		}
		if err := e.interruptible(ctx, e.propose); err != nil {
			return err
		}
	}
	return nil
}

// planBudget is plan_budget_usd, and what planning has cost since the request was last resumed.
func (e *engine) planBudget() budget.Budget {
	planning, _ := e.r.costs()
	spent := planning.CostUSD - e.r.Before.PlanUSD
	return budget.Budget{Setting: "plan_budget_usd", Limit: e.p.Config.PlanBudgetUSD, Spent: spent}
}

// propose stores a plan, or questions.
func (e *engine) propose(ctx context.Context) (err error) {
	r, d, b := e.r, e.desk(e.r.Start), e.brief()
	if r.Kind == KindPlan {
		if b.Existing, err = knownTasks(e.p); err != nil {
			return err
		}
	}
	d.Budget = e.planBudget
	p, err := d.Make(ctx, b)
	if failure, ok := errors.AsType[*query.Failure](err); ok && failure.Cause == store.ShareSpent {
		return stop("planning has used up its share of the plan_budget_usd of $%.2f; resume gives it that much again", e.p.Config.PlanBudgetUSD)
	} else if err != nil {
		return err
	}
	if r.Subject = p.Title; len(p.Questions) > 0 {
		r.Rounds++
		for _, question := range p.Questions {
			r.ask(Question{Text: question})
		}
		return e.save()
	} else if len(p.Tasks) == 0 {
		r.Needless = text.Head(text.Line(p.Reason), 2<<10)
		if r.Kind == KindPlan {
			return r.nothingToDo()
		}
		e.Events.Say(event.Note, "", "planning found nothing to do, and that is checked next")
		r.Planned = true
		return e.save()
	}
	r.Planned, r.Tasks = true, p.Tasks
	planning, _ := r.costs()
	e.Events.Emit(event.Event{Kind: event.Note, CostUSD: planning.CostUSD, Message: fmt.Sprintf("planned %s (%s)", text.Count(len(r.Tasks), "task"), planning)})
	err = e.save()
	crash.Point("plan-stored")
	return err
}

func (r *Record) nothingToDo() error { return ending{Done, "nothing to do: " + r.Needless} }
