package verifier

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/crash"
	"autobuild/internal/keyval"
	"autobuild/internal/proc"
	"autobuild/reaper"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

// verification is one look at one piece of work.
type verification struct {
	*Gate
	work  reaper.Work
	name  string       // starts the names of its log folders
	turns []query.Turn // its sessions so far
}

// run gets a verdict and stores it. It returns the record that holds it.
func (v *verification) run(ctx context.Context) (*store.Record, error) {
	q, criteria, err := v.question(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	if err := v.beginOrResume(); err != nil {
		return nil, err
	}
	q.Name = v.name
	q.Earlier = slices.Clone(v.turns)
	q.Keep = v.keep
	overBudget := reaper.OverBudget(v.work.Record, v.p.Config)
	if overBudget {
		q.Cap = budget.Nothing // a reply that is paid for still counts
	}
	answer, cost, err := query.Ask(ctx, query.Asker{Root: v.p.Repo.Dir, Config: v.p.Config, Pool: v.p.Pool}, q)

	cause := query.CauseOf(err)
	// Spending bounds a session that had a share. Without one, "budget" is the agent's own word.
	wouldRepeat := cause == store.ShareSpent && (v.work.Cap == budget.Unlimited || cost.CostUSD == 0)
	switch {
	case err == nil:
		return v.conclude(func(stored *store.Verification) { answer.decide(stored, criteria) })
	case cause == store.ShareSpent && overBudget:
		return v.giveUp(fmt.Sprintf("the task has used its task_budget_usd of $%.2f", v.p.Config.TaskBudgetUSD))
	case cause == store.NoResult || wouldRepeat:
		return v.giveUp(err.Error())
	}
	return nil, err
}

// beginOrResume takes up the record's unfinished verification of this work, or stores a new one.
func (v *verification) beginOrResume() error {
	r := *v.work.Record
	if old := r.Verification; r.Verifies() && old.Outcome == "" && old.Name != "" {
		v.name = old.Name
		if old.Turns == nil {
			return nil
		}
		return json.Unmarshal(old.Turns, &v.turns)
	}
	// Logs of this name are taken for its replies, so it cannot be guessed or met twice.
	v.name = r.Task + store.VerifyMark + strings.ToLower(string(proc.NewOwner()[:8]))
	r.Verification = r.NewVerification()
	r.Verification.Name = v.name
	r.Verification.Agent = Choice(v.p.Config).Agent
	r.Verification.Start = time.Now().UTC()
	if err := v.p.Append(&r, store.Verified); err != nil {
		return err
	}
	crash.Point("verification-begun")
	return nil
}

// update changes the task's newest record. A person may have stopped or
// retried the task meanwhile, and what was spent is stored all the same.
func (v *verification) update(change func(*store.Record)) (*store.Record, error) {
	return v.p.Update(v.work.Record.Task, store.Verified, func(r *store.Record) error {
		if r.Kind == store.Started || r.Verification.Name != v.name {
			return store.ErrStale
		}
		change(r)
		return nil
	})
}

// keep stores a session's reply and its cost, before anything is made of it.
func (v *verification) keep(t query.Turn) error {
	crash.Point("verifier-exited")
	defer crash.Point("verifier-reply-kept")
	v.turns = append(v.turns, t)
	turns, err := json.Marshal(v.turns)
	if err != nil {
		return err
	}
	_, err = v.update(func(r *store.Record) {
		if payer := v.work.Run; payer != "" && r.Run.ID != payer {
			r.Run = store.RunUse{ID: payer}
		}
		r.Charge(t.CostUSD, t.Estimate, t.Unpriced)
		stored := &r.Verification
		stored.Turns = turns
		stored.Sessions = len(v.turns)
		stored.End = time.Now().UTC()
		stored.CostUSD += t.CostUSD
		stored.Estimate = stored.Estimate || t.Estimate
		stored.Unpriced += t.Unpriced
	})
	return err
}

// conclude stores an outcome. The turns are no longer needed then.
func (v *verification) conclude(decide func(*store.Verification)) (*store.Record, error) {
	return v.update(func(r *store.Record) {
		r.Verification.Turns = nil
		decide(&r.Verification)
	})
}

func (v *verification) giveUp(reason string) (*store.Record, error) {
	return v.conclude(func(stored *store.Verification) { stored.Outcome, stored.Reason = store.Inconclusive, reason })
}

// question holds all that the verifier is told: nothing that the work's author said.
func (v *verification) question(ctx context.Context) (q query.Question[reply], list []string, err error) {
	w := v.work
	task, err := w.Repo.ReadFile(w.Backlog, w.Task.Path)
	if err != nil {
		return q, nil, err
	}
	goal, err := w.Repo.ReadFile(w.Backlog, "GOAL.md")
	if err != nil {
		return q, nil, err
	}
	commit, diff, err := ReviewCopy(ctx, v.p, w.Record.Fork, w.Record.Work)
	if err != nil {
		return q, nil, err
	}
	files := map[string]string{"work.diff": diff}
	files["task.md"], _ = keyval.Decode(task) // lint reports a bad encoding
	if goal != nil {
		files["GOAL.md"], _ = keyval.Decode(goal)
	}
	list = criteria(backlog.Body(task))
	q = query.Question[reply]{
		Kind:   Kind,
		Commit: commit,
		Files:  files,
		Data:   promptData(w.Task, list, reaper.Commands(w.Config, w.Task), w.Record.Notes),
		Choice: Choice(w.Config),
		About:  w.Task.ID,
		Cap:    w.Cap,
		Shape:  shape,
		Check:  func(r *reply) error { return r.check(len(list)) },
	}
	q.Prompt, err = v.prompt.Render(q.Data)
	if err != nil {
		return q, nil, &query.Failure{Cause: store.CannotStart, Message: err.Error()}
	}
	return q, list, nil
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
