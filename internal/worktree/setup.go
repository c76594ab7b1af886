package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/sandbox"
	"autobuild/scaffold"
)

// manifests are the files that any setup command is taken to read.
var manifests = []string{
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock",
	"bun.lock", "bun.lockb", ".npmrc", ".yarnrc.yml", ".nvmrc", "go.mod", "go.sum", "go.work", "Cargo.toml", "Cargo.lock",
	"pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "uv.lock", "poetry.lock", "Pipfile*", "Gemfile*",
	"composer.json", "composer.lock", "mix.exs", "mix.lock", "pom.xml", "*.gradle*", "*.csproj", "Makefile",
	"GNUmakefile", "makefile", "justfile", "CMakeLists.txt", ".tool-versions", "mise.toml",
}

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
			commands = append(commands, scaffold.DetectSetup(s.Git.Dir)...)
		} else {
			commands = append(commands, command)
		}
	}
	return commands
}

// setupInputsChanged reports whether anything that setup is taken to read has changed since it ran.
func (s *Slot) setupInputsChanged() bool {
	if len(s.pool.config.Setup) == 0 {
		return false
	}
	changes, err := s.repo().Diff(s.inventory.Commit, s.start)
	return err != nil || slices.ContainsFunc(changes, s.isNamedInput) || s.madeFrom(changes)
}

// isNamedInput reports whether a change is to a manifest, a submodule, or a path that a setup command names.
func (s *Slot) isNamedInput(c git.Change) bool {
	words := strings.FieldsFunc(strings.Join(s.pool.config.Setup, " "), func(r rune) bool {
		return strings.ContainsRune(" \t\n;&|<>()'\"=", r)
	})
	isNamed := slices.ContainsFunc(words, func(word string) bool { return Matches(word, c.Path) })
	isManifest := slices.ContainsFunc(manifests, func(pattern string) bool {
		ok, _ := path.Match(pattern, path.Base(c.Path))
		return ok
	})
	return isNamed || isManifest || c.New.Mode == git.ModeSubmodule
}

// madeFrom reports whether setup seems to have built something from changed code, or installed a copy of it.
func (s *Slot) madeFrom(changes []git.Change) bool {
	oldSizes := map[string][]int64{} // by the file's name
	for _, c := range changes {
		if !isCode(c.Path) {
			continue
		}
		size := int64(-1)
		if c.Old.ID != "" {
			old, err := s.repo().Stat(c.Old.ID)
			if err != nil {
				return true
			}
			size = int64(old.Size)
		}
		oldSizes[path.Base(c.Path)] = append(oldSizes[path.Base(c.Path)], size)
	}
	if len(oldSizes) == 0 {
		return false
	}
	for name, state := range s.inventory.Files {
		isCopy := slices.Contains(oldSizes[path.Base(name)], state.Size)
		if state.Mode.IsRegular() && (isCopy || looksBuilt(name)) {
			return true
		}
	}
	return false
}
