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

// Evaluator starts the sessions of one `judge` or `tune`, and keeps them within its budget.
type Evaluator struct {
	Project *workspace.Project
	Events  event.Sink
	// Transcript writes what a log folder holds, for a reader.
	Transcript func(w io.Writer, agent, dir string) error

	budget      budget.Budget
	needs       []string // the doctor's checks that must pass before the next session
	judgePrompt prompt.Prompt
	replayed    []*workspace.Project // those under whose settings sessions may run again

	checking sync.Mutex // held while a replay's checks run
	mu       sync.Mutex // over spent, while jobs run
	spent    budget.Cost
}

// Bill is what a command cost, and why it ended early, if it did.
type Bill struct {
	Cost      budget.Cost `json:"cost"`
	BudgetUSD float64     `json:"budget_usd"`
	Stopped   string      `json:"stopped,omitempty"`
}

// bill turns the error with which the work ended into Bill.Stopped, so that what has been paid for is still shown.
// If no session ran it returns the error instead, unless that is a query.Failure or an interruption.
func (e *Evaluator) bill(ctx context.Context, err error) (Bill, error) {
	b := Bill{Cost: e.spent, BudgetUSD: e.budget.Limit}
	failure, unanswered := errors.AsType[*query.Failure](err)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		b.Stopped = "it was interrupted"
	case unanswered && failure.Cause == store.ShareSpent && e.budget.Limited():
		b.Stopped = fmt.Sprintf("%s of $%.2f is too little for more", e.budget.Setting, e.budget.Limit)
	case unanswered || e.spent.Sessions > 0:
		b.Stopped = err.Error()
	default:
		return b, err
	}
	return b, nil
}

func (e *Evaluator) pay(c budget.Cost) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.spent = e.spent.Add(c)
}

func (e *Evaluator) warn(message string) { e.Events.Say(event.Warning, "", message) }

// preflight refuses what would fail at the first session.
// It is put off until then, since the scores in the logs need no agent.
func (e *Evaluator) preflight(ctx context.Context) error {
	replays := slices.Contains(e.needs, "agent")
	rules := doctor.Options{Only: e.needs, NoSessions: !replays}
	e.needs = nil
	for _, p := range append(e.replayed, e.Project) {
		if err := p.ChooseSandbox(ctx); err != nil {
			return err
		}
	}

	// The verifier's agent is the judge, every session is on this machine, and no run's budget applies.
	p := *e.Project
	p.Config.Verifier = true
	p.Config.Fleet = config.Fleet{}
	p.Config.RunBudgetUSD, p.Config.TaskBudgetUSD = 0, 0

	if err := p.Pool.Sandbox().Build(ctx, "", false, nil); err != nil {
		return workspace.Refuse("%w", err)
	}
	if err := doctor.Preflight(ctx, &p, rules, e.warn); err != nil {
		return err
	}
	judge := cmp.Or(p.Config.VerifierAgent, p.Config.Agent)
	e.warnIfUnpriced(judge)
	if replays && p.Config.Agent != judge {
		e.warnIfUnpriced(p.Config.Agent)
	}
	return errors.Join(e.sweep(ctx, false), p.IgnoreLogs())
}

func (e *Evaluator) warnIfUnpriced(name string) {
	a, err := agent.Get(name)
	if err == nil && !a.ReportsCost && e.budget.Limited() {
		e.warn(name + " reports no cost, so " + e.budget.Setting +
			" does not bound its sessions; only their number is limited")
	}
}

// sweep ends what a killed command left running. With idle it removes the worktrees that nothing is using, too.
func (e *Evaluator) sweep(ctx context.Context, idle bool) error {
	alive := func(owner proc.Owner) bool { return e.Project.Running(context.WithoutCancel(ctx), owner) }
	_, err := e.Project.Pool.Sweep(idle, false, alive)
	return err
}

// job runs the i-th of some sessions, under a cap.
type job func(i int, limit budget.Cap) error

// runJobs does n jobs, in batches of max_parallel. It starts no batch after one in which a job failed.
func (e *Evaluator) runJobs(ctx context.Context, n int, do job) error {
	if n > 0 && e.needs != nil {
		if err := e.preflight(ctx); err != nil {
			return err
		}
	}
	size := e.Project.Config.MaxParallel
	for first := 0; first < n; first += size {
		if err := e.runBatch(ctx, first, min(size, n-first), do); err != nil {
			return err
		}
	}
	return nil
}

// runBatch does jobs side by side, each with an equal share of what is left of the budget.
func (e *Evaluator) runBatch(ctx context.Context, first, size int, do job) error {
	e.budget.Spent = e.spent.CostUSD
	limit, err := e.budget.Share(size)
	if err != nil {
		return &query.Failure{Cause: store.ShareSpent, Message: err.Error()}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	errs := make([]error, size)
	var wg sync.WaitGroup
	for i := range size {
		wg.Go(func() { errs[i] = do(first+i, limit) })
	}
	wg.Wait()
	return cmp.Or(errs...)
}

// ask puts a question under p's settings, and pays for it.
func ask[T any](ctx context.Context, e *Evaluator, p *workspace.Project, q query.Question[T]) (*T, error) {
	reply, cost, err := query.Ask(ctx, query.Asker{Root: p.Repo.Dir, Config: p.Config, Pool: p.Pool}, q)
	e.pay(cost)
	return reply, err
}

// askVerifier puts a question to the agent and the model that verify.
func askVerifier[T any](ctx context.Context, e *Evaluator, about string, q query.Question[T]) (*T, error) {
	q.Choice = verifier.Choice(e.Project.Config)
	q.About = about
	return ask(ctx, e, e.Project, q)
}

// noValidReply reports whether err says that a model has used up its tries.
func noValidReply(err error) bool { return query.CauseOf(err) == store.NoResult }
