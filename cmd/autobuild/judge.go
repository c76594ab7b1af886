package main

import (
	"context"

	"autobuild/internal/eval"
)

type judgeCmd struct {
	ID   []string `arg:"" optional:"" help:"Only the sessions of these tasks, or the sessions with these names."`
	Kind string   `placeholder:"KIND" help:"${judge_kind}"`
	limitFlag
	DryRun bool `help:"List the sessions, with the scores that they have already, and spend nothing."`
	jsonFlag
}

func (*judgeCmd) Help() string {
	return "A model reads each session's log, and scores whether it followed the contract, made claims that match " +
		"the evidence, and stayed in scope. The scores are model-labelled. It spends up to judge_budget_usd, and " +
		"never pays twice for a score." + `

Examples:

  autobuild judge
  autobuild judge --kind verifier --limit 5`
}

func (c *judgeCmd) Run(a *app) error {
	judge := func(ctx context.Context, e *eval.Evaluator, cases []*eval.Case) (bool, error) {
		judgement, err := e.Judge(ctx, cases, c.Limit, c.DryRun)
		if err != nil {
			return false, err
		}
		finished := c.DryRun || judgement.Whole()
		if c.JSON {
			return finished, a.ui.JSON(judgement)
		}
		a.ui.Judgement(judgement, a.RunID)
		return finished, nil
	}
	return a.evaluate(c.Kind, c.ID, c.Limit, judge)
}
