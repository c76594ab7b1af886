package main

import (
	"cmp"

	"autobuild/internal/request"
	"autobuild/internal/workspace"
)

type resumeCmd struct {
	ID      string `arg:"" optional:"" name:"run" help:"The run. Without one, the latest that is not done."`
	Answers string `placeholder:"FILE" help:"${resume_answers}"`
	Accept  bool   `help:"Deliver a result in which validation found gaps, as a draft that lists them."`
	jsonFlag
}

func (*resumeCmd) Help() string {
	return "No finished model call is made again. After a kill the budgets stand; after any other stop they start " +
		"afresh." + `

Examples:

  autobuild resume
  autobuild resume 4f2a9c --answers answers.json`
}

func (c *resumeCmd) Run(a *app) error {
	answeredRun, answers, err := c.readAnswers(a)
	if err != nil {
		return err
	}
	return a.runRequest(c.JSON, func(p *workspace.Project, o request.Options) (*request.Summary, error) {
		id := cmp.Or(c.ID, answeredRun)
		if id == "" && c.Answers != "" {
			id, err = request.Asker(a.ctx, p.Store)
			if err != nil {
				return nil, err
			}
		}
		o.Answers = answers
		o.Accept = c.Accept
		return request.Resume(a.ctx, p, id, o)
	})
}

// readAnswers reads --answers, if it is given. run is the one that the file says it answers, if it does.
func (c *resumeCmd) readAnswers(a *app) (run string, answers map[string]string, err error) {
	if c.Answers == "" {
		return "", nil, nil
	}
	data, err := readText(c.Answers, a.ui.In)
	if err != nil {
		return "", nil, workspace.Refuse("--answers: %w", err)
	}
	run, answers, err = request.ReadAnswers(c.Answers, []byte(data))
	if err != nil {
		return "", nil, err
	}
	if run != "" && c.ID != "" && run != c.ID {
		return "", nil, workspace.Refuse("%s answers the run %s, not %s", c.Answers, run, c.ID)
	}
	return run, answers, nil
}
