package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"autobuild/internal/config"
	"autobuild/scaffold/detect"
	"autobuild/session/sandbox"
)

// Prepare gives the worktree the user's ignored files that it needs, and runs
// setup, unless it still has what those made from the same inputs.
func (s *Slot) Prepare(ctx context.Context, log io.Writer) (*Failure, error) {
	if s.Unready != nil {
		_, err := fmt.Fprintln(log, s.Unready.Output)
		return s.Unready, err
	}
	commands := s.setupCommands()
	files, err := s.filesToCopy(ctx)
	if err != nil {
		return nil, err
	}
	inputs := sha256.New()
	s.describeCopies(inputs, files)
	_, _ = fmt.Fprintf(inputs, "%q", commands)
	key := fmt.Sprintf("%x", inputs.Sum(nil))
	if s.inventory.Key == key && !s.setupInputsChanged() {
		return nil, nil
	}
	if err := s.UndoSetup(ctx); err != nil || len(commands)+len(files) == 0 {
		return nil, err
	}
	if err := s.copyFiles(files); err != nil {
		return nil, err
	}
	failure, err := s.run(ctx, sandbox.Spec{}, commands, log)
	if err != nil {
		return nil, err
	}
	if failure != nil {
		key = ""
	}
	return failure, errors.Join(s.takeInventory(ctx, key), s.hideInventory(ctx))
}

// UndoSetup removes what setup made, so that it starts as it would in a fresh clone.
func (s *Slot) UndoSetup(ctx context.Context) error {
	madeFiles := len(s.inventory.Files) > 0
	s.dropInventory()
	if !madeFiles {
		return nil
	}
	return s.clean(ctx)
}

func (s *Slot) setupCommands() (commands []string) {
	for _, command := range s.pool.config.Setup {
		if command == config.SetupAuto {
			commands = append(commands, detect.Setup(s.Git.Dir)...)
		} else {
			commands = append(commands, command)
		}
	}
	return commands
}
