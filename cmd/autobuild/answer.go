package main

import (
	"strings"

	"autobuild/internal/control"
)

type answerCmd struct {
	ID   string   `arg:"" help:"The task."`
	Text []string `arg:"" help:"The answer."`
}

func (*answerCmd) Help() string {
	return "Example:\n\n  autobuild answer task-007 \"Keys expire after 90 days\""
}

func (c *answerCmd) Run(a *app) error {
	p, row, err := a.task(c.ID)
	if err != nil {
		return err
	}
	if err := control.Answer(p, row, strings.Join(c.Text, " ")); err != nil {
		return err
	}
	a.ui.Say("The next session on %s will read your answer.", row.ID)
	a.sayNext(p)
	return nil
}
