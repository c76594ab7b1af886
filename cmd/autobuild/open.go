package main

import (
	"errors"
	"os"
	"os/signal"

	"autobuild/integrate/byhand"
	"autobuild/internal/proc"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
	"autobuild/session"
)

type openCmd struct {
	ID     string `arg:"" name:"id" help:"The task."`
	Resume bool   `xor:"form" help:"Also carry its latest session's conversation on there, with your own agent."`
	JSON   bool   `xor:"form" help:"Print JSON."`
}

func (*openCmd) Help() string {
	return "It prints the worktree's path. What you commit there is checked, and lands like any work. " +
		"No session starts on the task while you have changes there, unless you ask with retry or amend." + `

Examples:

  cd "$(autobuild open task-007)"
  autobuild open task-007 --resume`
}

func (c *openCmd) Run(a *app) error {
	p, row, err := a.task(c.ID)
	if err != nil {
		return err
	}
	opened, err := a.open(p, row)
	if err != nil {
		return err
	}
	result := ui.OpenResult{Version: workspace.JSONVersion, Opened: opened}
	conversation, err := conversationOf(row)
	if err == nil {
		result.Agent, result.Conversation = conversation.Agent.Name, conversation.ID
		result.Resume = "autobuild open " + text.Quote(row.ID) + " --resume"
	} else {
		result.NoResume = err.Error()
	}
	switch {
	case c.JSON:
		return a.ui.JSON(result)
	case c.Resume && err != nil:
		return workspace.Refuse("%s is open in %s, but has no conversation to resume: %w", row.ID, opened.Path, err)
	case c.Resume:
		result.Resume = ""
		a.ui.Opened(result, row, p.CarryOn())
		return a.resume(p, row, conversation, opened.Path)
	}
	a.ui.Opened(result, row, p.CarryOn())
	a.ui.Say("%s", opened.Path)
	return nil
}

// open makes or finds a task's worktree. After an interrupt, nothing of a new one is left.
func (a *app) open(p *workspace.Project, row status.Row) (*byhand.Opened, error) {
	proc.WatchOrphans()
	if err := p.ChooseSandbox(a.ctx); err != nil {
		return nil, err
	}
	log := a.ui.PlainErr()
	defer log.Close()
	ctx, stop := untilSignal(a.ctx, interrupts())
	opened, err := byhand.Open(ctx, p, row, log)
	if interrupted := stop(); interrupted != nil {
		return nil, interrupted
	}
	p.Supervisor(p.Config.BaseBranch).Signal(scheduler.Wake)
	return opened, err
}

func conversationOf(row status.Row) (session.Conversation, error) {
	if row.Record == nil || row.Record.Session.Agent == "" {
		return session.Conversation{}, errors.New("it has had no session here")
	}
	c, err := session.FindConversation(row.Record.Session)
	if err != nil {
		err = errors.New(err.Error() + "; see: autobuild logs " + text.Quote(row.ID))
	}
	return c, err
}

// resume gives the terminal to the user's agent, and ends as that does.
func (a *app) resume(p *workspace.Project, row status.Row, c session.Conversation, dir string) error {
	cmd, err := c.ResumeCommand(a.ctx, p.Repo.Dir, p.Config, row.Task, dir)
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.ui.In, a.ui.Out, a.ui.Err
	cmd.Interactive = true
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is for the agent
	err = proc.Run(a.ctx, cmd)
	if code := proc.ExitCode(err); code > 0 {
		return exitCode(code)
	}
	return err
}
