package main

import (
	"errors"
	"io/fs"

	"autobuild/internal/request"
	"autobuild/internal/workspace"
	"autobuild/scaffold"
)

type planCmd struct {
	Prompt string `arg:"" optional:"" help:"${plan_prompt}"`
	jsonFlag
}

func (*planCmd) Help() string {
	return "Sessions that can only read propose the tasks. The files are left uncommitted, for you to review.\n\n" +
		"Examples:\n\n  autobuild plan\n  autobuild plan \"Add export to CSV and to JSON\""
}

func (c *planCmd) Run(a *app) error {
	prompt, err := a.promptArgument(c.Prompt)
	if err != nil {
		return err
	}
	return a.runRequest(c.JSON, func(p *workspace.Project, o request.Options) (*request.Summary, error) {
		if c.Prompt == "" {
			prompt, err = readGoal(p)
			if err != nil {
				return nil, err
			}
		}
		return request.Start(a.ctx, p, request.Request{Kind: request.KindPlan, Prompt: prompt}, o)
	})
}

func readGoal(p *workspace.Project) (string, error) {
	goal, err := readText(p.Path("GOAL.md"), nil)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", workspace.Refuse("there is no GOAL.md to plan from; write one, or give a prompt")
	case err != nil:
		return "", workspace.Refuse("%w", err)
	case scaffold.BlankGoal(goal):
		return "", workspace.Refuse("GOAL.md is empty, or still as init wrote it; " +
			"say there what you want, or give a prompt")
	}
	return goal, nil
}
