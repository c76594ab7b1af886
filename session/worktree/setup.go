package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"autobuild/internal/config"
	"autobuild/scaffold/detect"
	"autobuild/session/sandbox"
)

// Prepare gives the worktree the user's ignored files that it needs, and runs
// setup, unless it still has what those made from the same inputs.
func (s *Slot) Prepare(ctx context.Context, log io.Writer) (*Failure, error) {
	return s.prepare(ctx, stepsOf(s.pool.config), log)
}

// PrepareFor is Prepare without the setup commands that only other checks need.
func (s *Slot) PrepareFor(ctx context.Context, checks []string, log io.Writer) (*Failure, error) {
	return s.prepare(ctx, stepsFor(s.pool.config, checks), log)
}

func (s *Slot) prepare(ctx context.Context, needed setupSteps, log io.Writer) (*Failure, error) {
	if s.Unready != nil {
		_, err := fmt.Fprintln(log, s.Unready.Output)
		return s.Unready, err
	}
	files, err := s.filesToCopy(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := s.pool.gitSettings(ctx)
	if err != nil {
		return nil, err
	}
	commands := s.expand(s.pool.config.Setup)
	key := s.setupKey(files, commands, s.privateConfig(settings))
	if err := s.undoStale(ctx, key, needed); err != nil {
		return nil, err
	}
	if len(commands) == 0 && len(files) == 0 {
		return nil, nil
	}
	if !s.inventory.hasRun(firstStep) {
		if err := s.copyFiles(files); err != nil {
			return nil, err
		}
	}
	for _, step := range needed {
		if s.inventory.hasRun(step.number) {
			continue
		}
		failure, err := s.runStep(ctx, step, key, log)
		if failure != nil || err != nil {
			return failure, err
		}
	}
	return nil, nil
}

func (s *Slot) runStep(ctx context.Context, step setupStep, key string, log io.Writer) (*Failure, error) {
	failures, err := s.run(ctx, sandbox.Spec{}, Series{Commands: s.expand(step.commands)}, log)
	if err != nil {
		return nil, err
	}
	failure := cmp.Or(failures...)
	if failure != nil {
		key = ""
	}
	return failure, errors.Join(s.takeInventory(ctx, key, step.number), s.hideInventory(ctx))
}

// undoStale removes what is out of date among the steps that are needed, and what later steps may have built on it.
func (s *Slot) undoStale(ctx context.Context, key string, needed setupSteps) error {
	if s.inventory.Key != key {
		return s.UndoSetup(ctx)
	}
	var stale setupSteps
	for _, step := range needed {
		if s.inventory.hasRun(step.number) && s.inputsChanged(step) {
			stale = append(stale, step)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	if stale[0].number == firstStep {
		return s.UndoSetup(ctx)
	}
	for _, step := range stepsOf(s.pool.config).builtOn(stale) {
		s.inventory.forget(step.number)
	}
	return s.clean(ctx)
}

// setupKey changes whenever a copied file or a setup command does, or the git settings that setup adds to.
func (s *Slot) setupKey(files []copied, commands []string, gitConfig string) string {
	var inputs []byte
	for _, c := range files {
		file := filepath.Join(s.repo().Dir, c.name)
		target, _ := os.Readlink(file) // "" unless it is a link
		data, _ := os.ReadFile(file)   // copying reports a file that cannot be read
		inputs = fmt.Appendf(inputs, "%s %s %x\n", c.name, target, sha256.Sum256(data))
	}
	inputs = fmt.Appendf(inputs, "%q %q %q", commands, s.pool.config.SetupPaths, gitConfig)
	return fmt.Sprintf("%x", sha256.Sum256(inputs))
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

// expand puts the commands that this worktree calls for in the place of auto.
func (s *Slot) expand(setup []string) (commands []string) {
	for _, command := range setup {
		if command == config.SetupAuto {
			commands = append(commands, detect.Setup(s.Git.Dir)...)
		} else {
			commands = append(commands, command)
		}
	}
	return commands
}
