package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/doctor"
	"autobuild/internal/event"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
	"autobuild/reaper/verifier"
	"autobuild/session/agent"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

// Evaluator is where one command's sessions are started and paid for.
type Evaluator struct {
	Project *workspace.Project
	Events  event.Sink
	// Transcript writes what a log folder holds, for a reader.
	Transcript func(w io.Writer, agent, dir string) error

	budget budget.Budget
	// needs are the doctor's checks that must pass before the next session.
	needs    []string
	judging  prompt.Prompt
	checking sync.Mutex
	mu       sync.Mutex
	spent    budget.Cost
}

// Bill is what a command cost, and why it ended early, if it did.
type Bill struct {
	Cost      budget.Cost `json:"cost"`
	BudgetUSD float64     `json:"budget_usd"`
	Stopped   string      `json:"stopped,omitempty"`
}

// bill takes in the error with which the work ended. It returns those that are not a want of money, time or a reply.
func (d *Evaluator) bill(ctx context.Context, err error) (Bill, error) {
	b := Bill{Cost: d.spent, BudgetUSD: d.budget.Limit}
	switch f, failed := errors.AsType[*query.Failure](err); {
	case err == nil:
	case ctx.Err() != nil:
		b.Stopped = "it was interrupted"
	case failed && f.Cause == store.ShareSpent && d.budget.Limited():
		b.Stopped = fmt.Sprintf("%s of $%.2f is too little for more", d.budget.Setting, d.budget.Limit)
	case d.spent.Sessions == 0 && !failed:
		return b, err
	default: // what has been paid for is shown
		b.Stopped = err.Error()
	}
	return b, nil
}

func (d *Evaluator) pay(c budget.Cost) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.spent = d.spent.Add(c)
}

// preflight refuses what would fail at the first session. It is put off until then, since scores in the logs need no agent.
func (d *Evaluator) preflight(ctx context.Context) error {
	p, rules := *d.Project, doctor.Options{Only: d.needs}
	warn := func(message string) { d.Events.Say(event.Warning, "", message) }
	// Every session here is on this machine, and no run's budget applies.
	d.needs, p.Config.Verifier, p.Config.Fleet, p.Config.RunBudgetUSD, p.Config.TaskBudgetUSD = nil, true, config.Fleet{}, 0, 0
	rules.NoSessions = !slices.Contains(rules.Only, "agent")
	if err := p.Pool.Sandbox().Build(ctx, "", false, nil); err != nil {
		return workspace.Refuse("%w", err)
	}
	if err := doctor.Preflight(ctx, &p, rules, warn); err != nil {
		return err
	}
	for _, name := range slices.Compact([]string{cmp.Or(p.Config.VerifierAgent, p.Config.Agent), p.Config.Agent}) {
		if a, err := agent.Get(name); err == nil && !a.ReportsCost && d.budget.Limited() {
			warn(name + " reports no cost, so " + d.budget.Setting + " does not bound its sessions; only their number is limited")
		}
		if rules.NoSessions {
			break
		}
	}
	return errors.Join(d.sweep(ctx, false), p.IgnoreLogs())
}

// sweep ends what a killed command left running. With idle it removes the worktrees that nothing is using, too.
func (d *Evaluator) sweep(ctx context.Context, idle bool) error {
	p := d.Project
	_, err := p.Pool.Sweep(idle, false, func(owner proc.Owner) bool { return p.Running(context.WithoutCancel(ctx), owner) })
	return err
}

// each does n jobs, max_parallel at a time, each with an equal share of what is left of the budget.
func (d *Evaluator) each(ctx context.Context, n int, job func(i int, limit budget.Cap) error) error {
	if n > 0 && d.needs != nil {
		if err := d.preflight(ctx); err != nil {
			return err
		}
	}
	for next := 0; next < n; {
		errs := make([]error, min(n-next, d.Project.Config.MaxParallel))
		d.budget.Spent = d.spent.CostUSD
		limit, err := d.budget.Share(len(errs))
		if err != nil {
			return &query.Failure{Cause: store.ShareSpent, Message: err.Error()}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		var wg sync.WaitGroup
		for k := range errs {
			wg.Go(func() { errs[k] = job(next+k, limit) })
		}
		if wg.Wait(); cmp.Or(errs...) != nil {
			return cmp.Or(errs...)
		}
		next += len(errs)
	}
	return nil
}

func put[T any](ctx context.Context, d *Evaluator, p *workspace.Project, q query.Question[T]) (*T, error) {
	reply, cost, err := query.Ask(ctx, query.Asker{Root: p.Repo.Dir, Config: p.Config, Pool: p.Pool}, q)
	d.pay(cost)
	return reply, err
}

// consult puts a question to the agent and the model that verify.
func consult[T any](ctx context.Context, d *Evaluator, about string, q query.Question[T]) (*T, error) {
	q.Choice, q.About = verifier.Choice(d.Project.Config), about
	return put(ctx, d, d.Project, q)
}

func invalid(err error) bool {
	return query.CauseOf(err) == store.NoResult
}
