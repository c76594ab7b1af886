package verifier

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/crash"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/query"
)

// sitting is one question on one piece of work. Each step is stored in the task's record, so a kill repeats none.
type sitting struct {
	p    *workspace.Project
	work reaper.Work
	of   func(*store.Record) *store.Verification // where a record keeps it

	name  string       // starts the names of its log folders
	turns []query.Turn // its sessions so far
}

// ask gets a reply or else, if asking again would not help, the reason why there is none.
func ask[T any](ctx context.Context, s *sitting, q query.Question[T]) (reply *T, noReply string, err error) {
	if err := s.beginOrResume(); err != nil {
		return nil, "", err
	}
	q.Name = s.name
	q.Earlier = slices.Clone(s.turns)
	q.Keep = s.keep
	overBudget := reaper.OverBudget(s.work.Record, s.p.Config)
	if overBudget {
		q.Cap = budget.Nothing // a reply that is paid for still counts
	}
	reply, cost, err := query.Ask(ctx, query.Asker{Root: s.p.Repo.Dir, Config: s.p.Config, Pool: s.p.Pool}, q)

	cause := query.CauseOf(err)
	// Spending bounds a session that had a share. Without one, "budget" is the agent's own word.
	wouldRepeat := cause == store.ShareSpent && (s.work.Cap == budget.Unlimited || cost.CostUSD == 0)
	switch {
	case cause == store.ShareSpent && overBudget:
		return nil, fmt.Sprintf("the task has used its task_budget_usd of $%.2f", s.p.Config.TaskBudgetUSD), nil
	case cause == store.NoResult || wouldRepeat:
		return nil, err.Error(), nil
	}
	return reply, "", err
}

// beginOrResume takes up the record's unfinished sitting on this work, or stores a new one.
func (s *sitting) beginOrResume() error {
	r := *s.work.Record
	v := s.of(&r)
	if r.IsSubjectOf(*v) && v.Outcome == "" && v.Name != "" {
		s.name = v.Name
		if v.Turns == nil {
			return nil
		}
		return json.Unmarshal(v.Turns, &s.turns)
	}
	// Logs of this name are taken for its replies, so it cannot be guessed or met twice.
	s.name = r.Task + store.VerifyMark + strings.ToLower(string(proc.NewOwner()[:8]))
	*v = r.NewVerification()
	v.Name = s.name
	v.Agent = Choice(s.p.Config).Agent
	v.Start = time.Now().UTC()
	if err := s.p.Append(&r, store.Verified); err != nil {
		return err
	}
	crash.Point("verification-begun")
	return nil
}

// update changes the task's newest record. A person may have stopped or
// retried the task meanwhile, and what was spent is stored all the same.
func (s *sitting) update(change func(*store.Record)) (*store.Record, error) {
	return s.p.Update(s.work.Record.Task, store.Verified, func(r *store.Record) error {
		if r.Kind == store.Started || s.of(r).Name != s.name {
			return store.ErrStale
		}
		change(r)
		return nil
	})
}

// keep stores a session's reply and its cost, before anything is made of it.
func (s *sitting) keep(t query.Turn) error {
	crash.Point("verifier-exited")
	defer crash.Point("verifier-reply-kept")
	s.turns = append(s.turns, t)
	turns, err := json.Marshal(s.turns)
	if err != nil {
		return err
	}
	_, err = s.update(func(r *store.Record) {
		if payer := s.work.Run; payer != "" && r.Run.ID != payer {
			r.Run = store.RunUse{ID: payer}
		}
		r.Charge(t.CostUSD, t.Estimate, t.Unpriced)
		stored := s.of(r)
		stored.Turns = turns
		stored.Sessions = len(s.turns)
		stored.End = time.Now().UTC()
		stored.CostUSD += t.CostUSD
		stored.Estimate = stored.Estimate || t.Estimate
		stored.Unpriced += t.Unpriced
	})
	return err
}

// conclude stores an outcome. The turns are no longer needed then.
func (s *sitting) conclude(decide func(*store.Record)) (*store.Record, error) {
	return s.update(func(r *store.Record) {
		s.of(r).Turns = nil
		decide(r)
	})
}
