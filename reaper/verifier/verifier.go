// Package verifier has a fresh, read-only session try to show that finished work does not do its task.
package verifier

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/crash"
	"autobuild/internal/keyval"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

// Kind is the verifier's kind of session.
const Kind = "verifier"

// Needed reports whether a record's work must not go to the checks as it is.
// Work that changes nothing may go, since the guards refuse it for free.
func Needed(p *workspace.Project, r *store.Record) bool {
	if !p.Config.Verifier || r.Undo || r.Cleared() || !r.HasWork() {
		return false
	}
	changes, err := Changes(p, r.Fork, r.Work)
	return len(changes) > 0 || err != nil
}

// Choice is the agent and model that verify, in the form of a task's overrides.
func Choice(c config.Config, task string) *backlog.Task {
	return &backlog.Task{ID: task, Agent: c.VerifierAgent, Model: c.VerifierModel}
}

// Job is one piece of work to verify.
type Job struct {
	Task    *backlog.Task
	Backlog string // the commit that holds the task's file and the goal
	Record  *store.Record
	Prompt  prompt.Prompt
	Run     string // the run that pays, or "" for the one that the record names
	CapUSD  float64
}

// Verify carries on the verification of a record's work, or begins it, and stores the outcome. After an
// *ask.Failure there is none yet, and the next call goes on from there. store.ErrStale means that the task moved on.
func Verify(ctx context.Context, p *workspace.Project, j Job) (budget.Cost, error) {
	r := *j.Record
	q, list, err := question(context.WithoutCancel(ctx), p, j)
	if err != nil {
		return budget.Cost{}, err
	}
	v := &r.Verification
	if !r.Verifies() || v.Outcome != "" || v.Name == "" {
		*v = r.NewVerification()
		// Logs of this name are taken for its replies, so it cannot be guessed or met twice.
		v.Name = r.Task + store.VerifyMark + strings.ToLower(string(proc.NewOwner()[:8]))
		v.Agent, v.Start = cmp.Or(p.Config.VerifierAgent, p.Config.Agent), time.Now().UTC()
		if err := p.Append(&r, store.Verified); err != nil {
			return budget.Cost{}, err
		}
		crash.Point("verification-begun")
	} else if v.Turns != nil {
		if err := json.Unmarshal(v.Turns, &q.Earlier); err != nil {
			return budget.Cost{}, err
		}
	}
	// A person may stop or retry the task meanwhile. What was spent is stored all the same.
	update := func(change func(*store.Record)) error {
		_, err := p.Update(r.Task, store.Verified, func(now *store.Record) error {
			if now.Kind == store.Started || now.Verification.Name != v.Name {
				return store.ErrStale
			}
			change(now)
			return nil
		})
		return err
	}
	turns := q.Earlier
	q.Name, q.Keep = v.Name, func(t query.Turn) error {
		crash.Point("verifier-exited")
		defer crash.Point("verifier-reply-kept")
		turns = append(turns, t)
		kept, err := json.Marshal(turns)
		return errors.Join(err, update(func(now *store.Record) {
			if j.Run != "" && now.Run.ID != j.Run {
				now.Run = store.RunUse{ID: j.Run}
			}
			now.Charge(t.CostUSD, t.Estimate, t.Unpriced)
			v := &now.Verification
			v.Turns, v.Sessions, v.End = kept, len(turns), time.Now().UTC()
			v.CostUSD, v.Estimate, v.Unpriced = v.CostUSD+t.CostUSD, v.Estimate || t.Estimate, v.Unpriced+t.Unpriced
		}))
	}
	overBudget := reaper.OverBudget(&r, p.Config)
	if overBudget {
		q.BudgetUSD = -1 // a reply that is paid for still counts
	}
	answer, cost, err := query.Ask(ctx, query.Asker{Root: p.Repo.Dir, Config: p.Config, Pool: p.Pool}, q)
	failure, failed := errors.AsType[*query.Failure](err)
	reason := ""
	switch {
	case err == nil:
	case failed && failure.Reason == query.Budget && overBudget:
		reason = fmt.Sprintf("the task has used its task_budget_usd of $%.2f", p.Config.TaskBudgetUSD)
	// Spending bounds a session that had a share. Without one, "budget" is the agent's own word.
	case failed && (failure.Reason == query.Invalid || failure.Reason == query.Budget && (j.CapUSD == 0 || cost.CostUSD == 0)):
		reason = failure.Message
	default:
		return cost, err
	}
	return cost, update(func(now *store.Record) {
		v := &now.Verification
		if v.Turns, v.Outcome, v.Reason = nil, store.Inconclusive, reason; err == nil {
			answer.decide(v, list)
		}
	})
}

// question holds all that the verifier is told: nothing that the work's author said.
func question(ctx context.Context, p *workspace.Project, j Job) (q query.Question[reply], list []string, err error) {
	file, err1 := p.Repo.ReadFile(j.Backlog, j.Task.Path)
	goal, err2 := p.Repo.ReadFile(j.Backlog, "GOAL.md")
	commit, diff, err3 := ReviewCopy(ctx, p, j.Record.Fork, j.Record.Work)
	if err := errors.Join(err1, err2, err3); err != nil {
		return q, nil, err
	}
	list = criteria(backlog.Body(file))
	q = query.Question[reply]{
		Kind: Kind, Commit: commit, Task: Choice(p.Config, j.Task.ID), BudgetUSD: j.CapUSD,
		Files: map[string]string{"work.diff": diff}, Shape: shape, Check: func(r *reply) error { return r.check(len(list)) },
	}
	if q.Files["task.md"], _ = keyval.Decode(file); goal != nil {
		q.Files["GOAL.md"], _ = keyval.Decode(goal)
	}
	q.Data = promptData(j.Task, list, reaper.Commands(p.Config, j.Task), j.Record.Notes)
	if q.Prompt, err = j.Prompt.Render(q.Data); err != nil {
		err = &query.Failure{Reason: query.CannotStart, Message: err.Error()}
	}
	return q, list, err
}

func promptData(t *backlog.Task, criteria, checks, notes []string) map[string]any {
	numbered := make([]string, len(criteria))
	for i, c := range criteria {
		numbered[i] = fmt.Sprintf("%d. %s", i+1, c)
	}
	return map[string]any{"Task": t, "Criteria": numbered, "Checks": checks, "Notes": notes}
}

// TryPrompt finds what is wrong with a verifier's prompt, before the work that it would judge is paid for.
func TryPrompt(p prompt.Prompt) error {
	some := []string{"text"}
	_, err := p.Render(promptData(&backlog.Task{}, some, some, some))
	return err
}
