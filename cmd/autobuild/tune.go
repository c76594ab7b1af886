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
	return "It judges recent sessions, asks a model for a better prompt, and replays cases under the old and the " +
		"new one in scratch worktrees. It spends up to tune_budget_usd, and applies nothing." + `

Examples:

  autobuild tune
  autobuild tune verifier --prompt stricter.md --cases 5`
}

func (c *tuneCmd) Run(a *app) error {
	trial, err := c.trial()
	if err != nil {
		return err
	}
	tune := func(ctx context.Context, e *eval.Evaluator, cases []*eval.Case) (bool, error) {
		tuning, err := e.Tune(ctx, cases, trial)
		if err != nil {
			return false, err
		}
		if c.JSON {
			return tuning.Whole(), a.ui.JSON(tuning)
		}
		a.ui.Tuning(tuning)
		return tuning.Whole(), nil
	}
	return a.evaluate(c.Kind, nil, c.Limit, tune)
}

func (c *tuneCmd) trial() (eval.Trial, error) {
	trial := eval.Trial{Kind: c.Kind, Limit: c.Limit, Cases: c.Cases}
	switch {
	case c.Cases < 1:
		return trial, workspace.Refuse("--cases must be at least 1")
	case c.Prompt == "":
		return trial, nil
	case c.Kind == "":
		return trial, workspace.Refuse("say which kind of session the prompt is for, " +
			"as in: autobuild tune task --prompt FILE")
	}
	candidate, err := prompt.Read(c.Kind, "", c.Prompt)
	if err != nil {
		return trial, workspace.Refuse("--prompt: %w", err)
	}
	trial.Candidate = candidate
	return trial, nil
}
