package main

import (
	"errors"
	"io/fs"

	"autobuild/internal/request"
	"autobuild/internal/workspace"
	"autobuild/scaffold"
)

type planCmd struct {
	Prompt string `arg:"" optional:"" help:"What you want. With -, it is read from stdin. Without it, GOAL.md is the prompt."`
	jsonFlag
}

func (*planCmd) Help() string {
	return "Sessions that can only read propose the tasks. The files are left uncommitted, for you to review.\n\n" +
		"Examples:\n\n  autobuild plan\n  autobuild plan \"Add export to CSV and to JSON\""
}

func (c *planCmd) Run(a *app) (err error) {
	prompt := c.Prompt
	if prompt == "-" {
		if prompt, err = readPrompt("-", a.ui.In); err != nil {
			return workspace.Refuse("%w", err)
		}
	}
	return a.request(c.JSON, func(p *workspace.Project, o request.Options) (*request.Summary, error) {
		if c.Prompt == "" {
			if prompt, err = readPrompt(p.Path("GOAL.md"), nil); errors.Is(err, fs.ErrNotExist) {
				return nil, workspace.Refuse("there is no GOAL.md to plan from; write one, or give a prompt")
			} else if err != nil {
				return nil, workspace.Refuse("%w", err)
			} else if scaffold.BlankGoal(prompt) {
				return nil, workspace.Refuse("GOAL.md is empty, or still as init wrote it; say there what you want, or give a prompt")
			}
		}
		return request.Start(a.ctx, p, request.Request{Kind: request.KindPlan, Prompt: prompt}, o)
	})
}
