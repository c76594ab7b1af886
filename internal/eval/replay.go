package eval

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/reaper"
	"autobuild/reaper/verifier"
	"autobuild/session"
	"autobuild/session/agent"
	"autobuild/session/prompt"
	"autobuild/session/query"
	"autobuild/session/runner"
)

// given is the files that a read-only session got.
func (c *Case) given() map[string]string {
	files := map[string]string{}
	for _, name := range c.note.Files {
		files[filepath.Base(name)] = c.log(name)
	}
	return files
}

// rerun rebuilds a task's session from its records.
func (c *Case) rerun() (r runner.Rerun, err error) {
	task, in, err := c.task()
	r = runner.Rerun{Runners: runner.Runners{Store: c.p.Store, Pool: c.p.Pool}, Started: *c.started}
	switch {
	case err != nil:
		return r, err
	case task == nil:
		return r, errors.New("no commit has its task as it was")
	case !r.Started.HasWork():
		r.Started.Work, r.Started.Fork = c.exited.Fork, c.exited.Fork
	case r.Started.Session.Merging != "" || r.Started.Fork != c.exited.Fork:
		return r, errors.New("it began with a merge")
	}
	r.Spec = runner.Spec{Repo: c.p.Repo.Location, Config: c.p.Config, Task: task, Backlog: in.Base, RedBase: r.Started.Session.RedBase}
	at, _ := in.Index(task.ID)
	for _, i := range in.Dependencies(at) {
		dependency := runner.Dependency{ID: in.Tasks[i].ID, Title: in.Tasks[i].Title}
		record, err := c.p.Record(dependency.ID)
		if err != nil {
			return r, err
		}
		if record != nil {
			dependency.Summary = record.Summary
		}
		r.Spec.Builds = append(r.Spec.Builds, dependency)
	}
	return r, nil
}

// render is what the case would be told under a prompt. After an error it cannot be replayed with that one.
func (c *Case) render(p prompt.Prompt) (string, error) {
	if c.note == nil {
		r, err := c.rerun()
		if err != nil {
			return "", err
		}
		return r.Told(p, c.Dir, "")
	}
	data, err := prompt.Thaw(c.note.Data)
	if err != nil {
		return "", err
	}
	kept, err := c.has(c.note.Commit)
	if err != nil {
		return "", err
	}
	if c.note.Commit != "" && !kept {
		return "", errors.New("git no longer has the files that it read")
	}
	return p.Render(data)
}

// replay has a case again under the prompt p, with logs in NAME-1. The new case is
// held to the prompt standard, so that a prompt gains nothing by asking for less.
func (d *Evaluator) replay(ctx context.Context, c *Case, name string, p, standard prompt.Prompt, limit budget.Cap) (*Case, error) {
	if c.note == nil {
		return d.replayTask(ctx, c, name+"-1", p, standard, limit)
	}
	var schema jsonschema.Schema
	prompt, err1 := c.render(p)
	told, err2 := c.render(standard)
	if err := errors.Join(err1, err2, json.Unmarshal(c.note.Schema, &schema)); err != nil {
		return nil, err
	}
	q := query.Question[map[string]any]{
		Kind: c.Kind, Name: name, Commit: c.note.Commit, Prompt: prompt, Files: c.given(), Tries: 1, Cap: limit,
		Shape: func(s *jsonschema.Schema) { *s = schema },
	}
	if c.Kind == verifier.Kind {
		q.Choice, q.About = verifier.Choice(c.p.Config), c.Task
	}
	if _, err := put(ctx, d, c.p, q); err != nil && !invalid(err) {
		return nil, err
	}
	again := questionCase(c.p, name+"-1")
	if again == nil {
		return nil, errors.New("the logs of " + name + " were deleted")
	}
	again.Task, again.told = c.Task, told
	return again, nil
}

func (d *Evaluator) replayTask(ctx context.Context, c *Case, name string, p, standard prompt.Prompt, limit budget.Cap) (*Case, error) {
	r, err := c.rerun()
	if err != nil {
		return nil, err
	}
	adapter, err := agent.Get(session.NextChoice(c.p.Config, r.Spec.Task).Agent)
	if err != nil {
		return nil, err
	}
	own := budget.CapOf(c.p.Config.TaskBudgetUSD) // if that is the tighter cap, reaching it is the session's own doing
	limit = limit.Min(own)
	if !adapter.ReportsCost {
		limit = budget.Unlimited
	}
	again := &Case{Session: name, Kind: c.Kind, Task: c.Task, Started: time.Now().UTC(), Dir: logDir(c.p, name), p: c.p, agent: adapter.Name, started: &r.Started}
	exited, worktreeDir, err := r.Run(ctx, p, again.Dir, limit)
	if exited != nil {
		d.pay(budget.Cost{Sessions: 1, CostUSD: exited.Session.CostUSD, Estimate: exited.Session.Estimate, Unpriced: exited.Unpriced - r.Started.Unpriced})
	}
	switch {
	case err != nil:
		return nil, err
	case exited.Cause == store.ShareSpent && limit != own:
		return nil, &query.Failure{Cause: store.ShareSpent}
	case exited.Cause != store.ShareSpent && cutShort(exited.Cause):
		return nil, &query.Failure{Cause: store.Stopped, Message: "a replay was cut short: " + exited.Reason}
	}
	again.exited, again.Outcome, again.Reason = exited, string(exited.Cause), exited.Reason
	if again.told, err = r.Told(standard, again.Dir, worktreeDir); err != nil || exited.Cause != store.Complete {
		return again, err
	}
	return again, d.check(ctx, again, r.Spec.Task)
}

// check puts replayed work through the gates and the checks, on the base that it had.
func (d *Evaluator) check(ctx context.Context, c *Case, task *backlog.Task) error {
	changes, err := verifier.Changes(c.p, c.exited.Fork, c.exited.Work)
	if err != nil {
		return err
	}
	work := reaper.Work{
		Task: task, Record: c.exited, Changes: changes, Config: c.p.Config, Repo: c.p.Repo, Pool: c.p.Pool,
	}
	f, err := reaper.Inspect(ctx, reaper.CandidateGates(), work)
	if err != nil {
		return err
	}
	if f != nil {
		c.Outcome, c.Reason = string(f.Cause), f.Reason
		return nil
	}
	d.checking.Lock() // two that clash would blame a prompt
	defer d.checking.Unlock()
	failure, err := reaper.Local{Pool: c.p.Pool}.Check(ctx, reaper.Check{
		Commit: c.exited.Work, Commands: reaper.Commands(c.p.Config, task), Log: filepath.Join(c.Dir, reaper.CheckLog),
	})
	if c.Outcome = passed; failure != nil {
		c.Outcome, c.Reason = string(store.ChecksFailed), strings.TrimSpace(failure.String())
	}
	return err
}
