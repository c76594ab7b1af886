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
	if s.Unready != nil {
		_, err := fmt.Fprintln(log, s.Unready.Output)
		return s.Unready, err
	}
	commands := s.setupCommands()
	files, err := s.filesToCopy(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := s.pool.gitSettings(ctx)
	if err != nil {
		return nil, err
	}
	key := s.setupKey(files, commands, s.privateConfig(settings))
	if s.inventory.Key == key && !s.setupInputsChanged() {
		return nil, nil
	}
	if err := s.UndoSetup(ctx); err != nil {
		return nil, err
	}
	if len(commands) == 0 && len(files) == 0 {
		return nil, nil
	}
	if err := s.copyFiles(files); err != nil {
		return nil, err
	}
	failures, err := s.run(ctx, sandbox.Spec{}, Series{Commands: commands}, log)
	if err != nil {
		return nil, err
	}
	failure := cmp.Or(failures...)
	if failure != nil {
		key = ""
	}
	return failure, errors.Join(s.takeInventory(ctx, key), s.hideInventory(ctx))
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
	inputs = fmt.Appendf(inputs, "%q %q", commands, gitConfig)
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
