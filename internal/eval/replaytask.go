package eval

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session"
	"autobuild/session/agent"
	"autobuild/session/query"
	"autobuild/session/runner"
)

func (e *Evaluator) replayTask(ctx context.Context, r replay, limit budget.Cap) (*Case, error) {
	c := r.of
	rerun, err := c.rerun()
	if err != nil {
		return nil, err
	}
	adapter, err := agent.Get(session.NextChoice(c.p.Config, rerun.Spec.Task).Agent)
	if err != nil {
		return nil, err
	}
	taskCap := budget.CapOf(c.p.Config.TaskBudgetUSD)
	limit = limit.Min(taskCap)
	if !adapter.ReportsCost {
		limit = budget.Unlimited
	}
	again := &Case{
		Session: r.folder(),
		Kind:    c.Kind,
		Task:    c.Task,
		Started: time.Now().UTC(),
		Dir:     logDir(c.p, r.folder()),
		p:       c.p,
		agent:   adapter.Name,
		started: &rerun.Started,
	}

	exited, worktreeDir, err := rerun.Run(ctx, r.prompt, again.Dir, limit)
	if exited != nil {
		e.pay(sessionCost(again.started, exited))
	}
	if err != nil {
		return nil, err
	}
	if err := incomparable(exited, limit == taskCap); err != nil {
		return nil, err
	}
	again.setExit(exited)
	again.heldTo, err = rerun.Told(r.heldTo, again.Dir, worktreeDir)
	if err != nil {
		return nil, err
	}
	if exited.Cause == store.Complete {
		if err := e.checkWork(ctx, again, rerun.Spec.Task); err != nil {
			return nil, err
		}
	}
	return again, nil
}

// sessionCost is what the session between two records cost.
func sessionCost(started, exited *store.Record) budget.Cost {
	return budget.Cost{
		Sessions: 1,
		CostUSD:  exited.Session.CostUSD,
		Estimate: exited.Session.Estimate,
		Unpriced: exited.Unpriced - started.Unpriced,
	}
}

// incomparable is the error of a replay whose ending says nothing of its prompt, and otherwise nil.
// If the cap was task_budget_usd, and not a share of tune's budget, reaching it is the session's own doing.
func incomparable(exited *store.Record, cappedByTask bool) error {
	switch {
	case exited.Cause == store.ShareSpent && cappedByTask:
		return nil
	case exited.Cause == store.ShareSpent:
		return &query.Failure{Cause: store.ShareSpent}
	case cutShort(exited.Cause):
		return &query.Failure{Cause: store.Stopped, Message: "a replay was cut short: " + exited.Reason}
	}
	return nil
}

// rerun rebuilds a task's session from its records.
func (c *Case) rerun() (runner.Rerun, error) {
	task, in, err := c.task()
	if err != nil {
		return runner.Rerun{}, err
	}
	if task == nil {
		return runner.Rerun{}, errors.New("no commit has its task as it was")
	}
	started := *c.started
	if !started.HasWork() {
		started.Work, started.Fork = c.exited.Fork, c.exited.Fork
	} else if started.Session.Merging != "" || started.Fork != c.exited.Fork {
		return runner.Rerun{}, errors.New("it began with a merge")
	}
	builds, err := c.dependencies(task, in)
	if err != nil {
		return runner.Rerun{}, err
	}
	return runner.Rerun{
		Runners: runner.Runners{Store: c.p.Store, Pool: c.p.Pool},
		Started: started,
		Spec: runner.Spec{
			Repo:    c.p.Repo.Location,
			Config:  c.p.Config,
			Task:    task,
			Backlog: in.Base,
			RedBase: started.Session.RedBase,
			Builds:  builds,
		},
	}, nil
}

// dependencies are what a session is told of the tasks that its own builds on.
func (c *Case) dependencies(task *backlog.Task, in workspace.Snapshot) (all []runner.Dependency, err error) {
	at, _ := in.Index(task.ID) // the task was found in this snapshot
	for _, i := range in.Dependencies(at) {
		dependency := runner.Dependency{ID: in.Tasks[i].ID, Title: in.Tasks[i].Title}
		record, err := c.p.Record(dependency.ID)
		if err != nil {
			return nil, err
		}
		if record != nil {
			dependency.Summary = record.Summary
		}
		all = append(all, dependency)
	}
	return all, nil
}

// checkWork puts replayed work through the gates and the checks, on the base that it had, and sets its outcome.
func (e *Evaluator) checkWork(ctx context.Context, c *Case, task *backlog.Task) error {
	changes, err := c.p.Changes(c.exited.Fork, c.exited.Work)
	if err != nil {
		return err
	}
	work := reaper.Work{
		Task: task, Record: c.exited, Changes: changes, Config: c.p.Config, Repo: c.p.Repo, Pool: c.p.Pool,
	}
	finding, err := reaper.Inspect(ctx, reaper.CandidateGates(), work)
	if err != nil {
		return err
	}
	if finding != nil {
		c.Outcome, c.Reason = string(finding.Cause), finding.Reason
		return nil
	}

	// Two runs of the checks might clash, over a port say, and a prompt would be blamed for that.
	e.checking.Lock()
	defer e.checking.Unlock()
	result, err := reaper.Local{Pool: c.p.Pool}.Check(ctx, reaper.Check{
		Commit:   c.exited.Work,
		Commands: reaper.Commands(c.p.Config, task),
		Log:      filepath.Join(c.Dir, reaper.CheckLog),
	})
	if err != nil {
		return err
	}
	c.Outcome = passed
	if failure := result.Failure; failure != nil {
		c.Outcome, c.Reason = string(store.ChecksFailed), strings.TrimSpace(failure.String())
	}
	return nil
}
