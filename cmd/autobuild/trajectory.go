package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"autobuild/internal/git"
	"autobuild/internal/workspace"
	"autobuild/session"
	"autobuild/session/worktree"
)

type trajectoryCmd struct {
	ID string `arg:"" help:"A task, or the trial_id that exec printed."`
	attemptFlag
	TrajectoryDir string `placeholder:"DIR" help:"Where exec was told to keep the session's folder."`
}

func (*trajectoryCmd) Help() string {
	return "Example:\n\n  jq .final_metrics \"$(autobuild trajectory task-007)\""
}

func (c *trajectoryCmd) Run(a *app) error {
	home, err := session.Home(c.TrajectoryDir)
	if err != nil {
		return err
	}
	dir := filepath.Join(home, c.ID)
	if !git.Exists(filepath.Join(dir, session.PromptFile)) {
		s, err := a.findSession(c.ID, c.Attempt)
		if errors.Is(err, git.ErrNoRepository) {
			return workspace.Refuse("there is no trial %q in %s, and no repository here whose task it could be",
				c.ID, home)
		}
		if err != nil {
			return err
		}
		dir = s.Dir
	}
	file, err := worktree.ReadLog(filepath.Join(dir, session.TrajectoryFile))
	if err != nil {
		return fmt.Errorf("%s has no trajectory: it is written when an agent has ended", dir)
	}
	defer file.Close()
	a.ui.Say("%s", file.Name())
	return nil
}
