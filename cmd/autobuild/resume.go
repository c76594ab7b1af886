package main

import (
	"cmp"

	"autobuild/internal/request"
	"autobuild/internal/workspace"
)

type resumeCmd struct {
	ID      string `arg:"" optional:"" name:"run" help:"The run. Without one, the latest that is not done."`
	Answers string `placeholder:"FILE" help:"Answers to its questions: pending-questions.json filled in, or {\"q1\": \"TEXT\"}. With -, stdin."`
	Accept  bool   `help:"Deliver a result in which validation found gaps, as a draft that lists them."`
	jsonFlag
}

func (*resumeCmd) Help() string {
	return "No finished model call is made again. After a kill the budgets stand; after any other stop they start afresh.\n\n" +
		"Examples:\n\n  autobuild resume\n  autobuild resume 4f2a9c --answers answers.json"
}

func (c *resumeCmd) Run(a *app) error {
	var of string
	var answers map[string]string
	if c.Answers != "" {
		data, err := readPrompt(c.Answers, a.ui.In)
		if err != nil {
			return workspace.Refuse("--answers: %w", err)
		}
		if of, answers, err = request.ReadAnswers(c.Answers, []byte(data)); err != nil {
			return err
		} else if of != "" && c.ID != "" && of != c.ID {
			return workspace.Refuse("%s answers the run %s, not %s", c.Answers, of, c.ID)
		}
	}
	return a.request(c.JSON, func(p *workspace.Project, o request.Options) (_ *request.Summary, err error) {
		id := cmp.Or(c.ID, of)
		if id == "" && c.Answers != "" {
			if id, err = request.Asker(a.ctx, p.Store); err != nil {
				return nil, err
			}
		}
		o.Answers, o.Accept = answers, c.Accept
		return request.Resume(a.ctx, p, id, o)
	})
}
