package watch

import (
	"cmp"
	"context"
	"slices"

	"autobuild/integrate/forge/hosts"
	"autobuild/integrate/pr"
	"autobuild/internal/request"
	"autobuild/internal/status"
)

// implement gives the job's request to the engine of `do`.
func (w *worker) implement(ctx context.Context) (outcome, error) {
	tracker, err := hosts.OpenTracker(ctx, w.URL, w.Forge, w.Token, "give the personality a valid one")
	if err != nil {
		return outcome{}, err
	}
	q := *w.Job.Request
	q.From = cmp.Or(q.From, w.Base)
	q.Guidance = w.Guidance
	summary, err := request.Start(ctx, w.p, q, request.Options{
		Settings: w.Settings,
		Events:   w.events,
		Signals:  w.signals,
		Answers:  w.Job.Answers,
		Forge:    tracker,
		Again:    true,
	})
	if err != nil {
		return w.costSoFar(ctx, q.ID), err
	}
	return outcomeOf(summary), nil
}

// costSoFar reads from the records what a request that ended with an error has cost.
func (w *worker) costSoFar(ctx context.Context, id string) outcome {
	listings, err := request.List(ctx, w.p.Store)
	o := outcome{Priced: err == nil}
	for _, l := range listings {
		if l.ID == id {
			o.CostUSD = l.CostUSD
		}
	}
	return o
}

func outcomeOf(s *request.Summary) outcome {
	o := outcome{CostUSD: s.CostUSD, Priced: true, ResetAt: s.ResetAt}
	switch s.State {
	case request.Done:
		o.PR = s.PR
		o.Commit = s.Commit
		o.Tasks = pr.TaskReceipts(s.Tasks)
		o.Summary = cmp.Or(s.Reason, s.Account)
	case request.Asking:
		o.Questions = s.Questions
	default:
		o.Trouble = cmp.Or(s.Reason, "it was interrupted")
		o.Final = isFinal(s)
	}
	return o
}

// isFinal reports whether a request that is not done would end the same way if it were started again.
func isFinal(s *request.Summary) bool {
	if s.State != request.Stopped {
		return s.State == request.Failed
	}
	taskFailed := slices.ContainsFunc(s.Tasks, func(t status.Row) bool { return t.State.Failed() })
	return taskFailed || s.OutOfBudget
}
