package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/sandbox"
	"autobuild/scaffold"
)

// setupStamp, in a worktree's git directory, says what setup last ran on.
const setupStamp = "autobuild-setup"

// manifests are the files that any setup command is taken to read.
var manifests = []string{
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock",
	"bun.lock", "bun.lockb", ".npmrc", ".yarnrc.yml", ".nvmrc", "go.mod", "go.sum", "go.work", "Cargo.toml", "Cargo.lock",
	"pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "uv.lock", "poetry.lock", "Pipfile*", "Gemfile*",
	"composer.json", "composer.lock", "mix.exs", "mix.lock", "pom.xml", "*.gradle*", "*.csproj", "Makefile",
	"GNUmakefile", "makefile", "justfile", "CMakeLists.txt", ".tool-versions", "mise.toml",
}

// Prepare copies the configured ignored files into the worktree, and runs
// setup unless it has already run there on the same inputs.
func (s *Slot) Prepare(ctx context.Context, log io.Writer) (*Failure, error) {
	if s.Unready != nil {
		_, err := fmt.Fprintln(log, s.Unready.Output)
		return s.Unready, err
	}
	inputs := sha256.New()
	var commands []string
	for _, command := range s.pool.config.Setup {
		if command == config.SetupAuto {
			commands = append(commands, scaffold.DetectSetup(s.Git.Dir)...)
		} else {
			commands = append(commands, command)
		}
	}
	if err := s.copyFiles(inputs); err != nil || len(commands) == 0 {
		return nil, err
	}
	_, _ = fmt.Fprintf(inputs, "%q", commands)
	key, stamp := fmt.Sprintf("%x", inputs.Sum(nil)), filepath.Join(s.Git.GitDir, setupStamp)
	last, _ := os.ReadFile(stamp)
	if commit, ok := strings.CutPrefix(string(last), key+" "); ok && !s.setupInputsDiffer(commit, s.start) {
		return nil, nil
	}
	_ = os.Remove(stamp)
	if failure, err := s.run(ctx, sandbox.Spec{}, commands, log); failure != nil || err != nil {
		return failure, err
	}
	status, err := s.Git.Status(ctx)
	if err != nil {
		return nil, err
	}
	if len(status.Dirty) == 0 {
		return nil, os.WriteFile(stamp, []byte(key+" "+s.start), 0o666)
	}
	// The next checkout removes what git does not ignore, so this setup must run every time.
	tree, err := s.writeTree(ctx, s.Git, s.start, nil)
	if err == nil {
		s.litter, err = s.repo().Diff(s.start, tree)
	}
	return nil, err
}

// setupInputsDiffer reports whether two commits differ in a manifest, or in a path that a setup command names.
func (s *Slot) setupInputsDiffer(a, b string) bool {
	changes, err := s.repo().Diff(a, b)
	named := strings.FieldsFunc(strings.Join(s.pool.config.Setup, " "), func(r rune) bool {
		return strings.ContainsRune(" \t\n;&|<>()'\"=", r)
	})
	return err != nil || slices.ContainsFunc(changes, func(c git.Change) bool {
		return slices.ContainsFunc(manifests, func(pattern string) bool {
			ok, _ := path.Match(pattern, path.Base(c.Path))
			return ok
		}) || slices.ContainsFunc(named, func(word string) bool { return Matches(word, c.Path) })
	})
}

// Copies lists the paths in the user's checkout that the copy setting names.
func (p *Pool) Copies() []string {
	var found []string
	for _, pattern := range p.config.Copy {
		matches, _ := fs.Glob(os.DirFS(p.store.Repo.Dir), path.Clean(pattern))
		found = append(found, matches...)
	}
	return found
}

// copyFiles copies those paths, and writes their names and contents to sum.
func (s *Slot) copyFiles(sum io.Writer) error {
	names := s.pool.Copies()
	if len(names) == 0 {
		return nil
	}
	// A Root keeps a link that an agent committed from leading the copy elsewhere.
	to, err := os.OpenRoot(s.Git.Dir)
	if err != nil {
		return err
	}
	defer to.Close()
	from := os.DirFS(s.repo().Dir)
	for _, name := range names {
		err := fs.WalkDir(from, name, func(name string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() {
				return err
			}
			return copyFile(from, to, name, d, sum)
		})
		if err != nil {
			return fmt.Errorf("copy %s: %w", name, err)
		}
	}
	return nil
}

func copyFile(from fs.FS, to *os.Root, name string, d fs.DirEntry, sum io.Writer) error {
	if err := to.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	_ = to.RemoveAll(name)
	if d.Type() == fs.ModeSymlink {
		target, err := fs.ReadLink(from, name)
		if err != nil {
			return err
		}
		return to.Symlink(target, name)
	}
	info, err := d.Info()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	data, err := fs.ReadFile(from, name)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(sum, "%s %x\n", name, sha256.Sum256(data))
	return to.WriteFile(name, data, info.Mode().Perm())
}
