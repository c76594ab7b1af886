package main

import (
	"autobuild/internal/request"
	"autobuild/internal/workspace"
)

type doCmd struct {
	Prompt string `arg:"" help:"What you want. With -, it is read from stdin."`
	NoPush bool   `help:"Stop at the local branch, with no push and no pull request."`
	NoPlan bool   `help:"Make the prompt one task, with no planning."`
	From   string `placeholder:"BRANCH" help:"Start from this branch, and not the one that is checked out."`
	Onto   string `placeholder:"BRANCH" help:"${do_onto}"`
	ID     string `placeholder:"ID" help:"Name the run. If it exists with this prompt, it is resumed."`
	Title  string `placeholder:"TEXT" help:"The pull request's title."`
	Body   string `placeholder:"TEXT" help:"Start the pull request's text with this, such as: Closes #12"`
	jsonFlag
}

func (*doCmd) Help() string {
	return `It needs no init, and leaves your checkout and your backlog alone.

Examples:

  autobuild do "Add export to CSV and to JSON"
  autobuild do --no-push --set run_budget_usd=15 - < request.md`
}

func (c *doCmd) Run(a *app) error {
	prompt, err := a.promptArgument(c.Prompt)
	if err != nil {
		return err
	}
	r := request.Request{
		ID:     c.ID,
		Prompt: prompt,
		From:   c.From,
		Onto:   c.Onto,
		NoPlan: c.NoPlan,
		NoPush: c.NoPush,
		Title:  c.Title,
		Body:   c.Body,
	}
	return a.runRequest(c.JSON, func(p *workspace.Project, o request.Options) (*request.Summary, error) {
		return request.Start(a.ctx, p, r, o)
	})
}
