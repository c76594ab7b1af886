package main

import (
	"context"

	"autobuild/internal/eval"
	"autobuild/internal/workspace"
	"autobuild/session/prompt"
)

type tuneCmd struct {
	Kind   string `arg:"" optional:"" help:"The kind of session. By default, the one that fails most."`
	Cases  int    `default:"3" placeholder:"N" help:"Replay this many sessions, each under both prompts."`
	Prompt string `placeholder:"FILE" help:"Try this prompt, and ask for no proposal."`
	limitFlag
	jsonFlag
}

func (*tuneCmd) Help() string {
	return "It judges recent sessions, asks a model for a better prompt, and replays cases under the old and the new one in scratch worktrees. " +
		"It spends up to tune_budget_usd, and applies nothing.\n\n" +
		"Examples:\n\n  autobuild tune\n  autobuild tune verifier --prompt stricter.md --cases 5"
}

func (c *tuneCmd) Run(a *app) (err error) {
	trial := eval.Trial{Kind: c.Kind, Limit: c.Limit, Cases: c.Cases}
	switch {
	case c.Cases < 1:
		return workspace.Refuse("--cases must be at least 1")
	case c.Prompt != "" && c.Kind == "":
		return workspace.Refuse("say which kind of session the prompt is for, as in: autobuild tune task --prompt FILE")
	case c.Prompt != "":
		if trial.Candidate, err = prompt.Read(c.Kind, "", c.Prompt); err != nil {
			return workspace.Refuse("--prompt: %w", err)
		}
	}
	return a.study(c.Kind, nil, c.Limit, func(ctx context.Context, d *eval.Evaluator, cases []*eval.Case) (bool, error) {
		t, err := d.Tune(ctx, cases, trial)
		if err != nil {
			return false, err
		}
		if c.JSON {
			err = a.ui.JSON(t)
		} else {
			a.ui.Tuning(t)
		}
		return t.Whole(), err
	})
}
