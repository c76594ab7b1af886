package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
)

// Checkout makes the worktree hold exactly commit, apart from caches and what setup made.
// HEAD is on branch, which is moved there, or detached if branch is "".
func (s *Slot) Checkout(ctx context.Context, commit, branch string) error {
	s.start = commit
	s.branch = branch
	s.Unready = nil
	// What commands will need is looked up meanwhile, since a dependent task waits for all of this.
	var lookups sync.WaitGroup
	var refsErr error
	lookups.Go(func() { s.refs, refsErr = s.packedRefs(ctx) })
	lookups.Go(func() { s.redirect = s.planRedirect() })
	err := s.fill(ctx)
	lookups.Wait()
	return cmp.Or(err, refsErr)
}

// fill reuses the worktree, or makes it anew.
func (s *Slot) fill(ctx context.Context) error {
	s.made = s.Intact() && s.reusable() && s.reuse(ctx) == nil
	if s.made {
		return nil
	}
	s.inventory = inventory{}
	if err := errors.Join(ctx.Err(), s.remove(), os.MkdirAll(s.pool.dir, 0o700)); err != nil {
		return err
	}
	if err := s.repo().ChangeWorktrees(func() error { return s.addWorktree(ctx) }); err != nil {
		return err
	}
	s.made = true
	crash.Point("worktree-added")
	if err := errors.Join(s.pointAtPrivate(), s.lendFilterFolders(ctx), s.placeFilterScripts(ctx)); err != nil {
		return err
	}
	if err := s.checkoutFiles(ctx); err != nil {
		return err
	}
	err := s.checkoutSubmodules(ctx)
	if proc.ExitCode(err) > 0 && !git.Killed(err) { // the commit may be at fault, by pointing at what cannot be fetched
		output := text.Plain(text.Redact(err.Error()))
		s.Unready = &Failure{Command: "git submodule update", Code: cannotExecute, Output: output}
		return nil
	}
	return err
}

// addWorktree registers the worktree, with no files yet.
func (s *Slot) addWorktree(ctx context.Context) error {
	owned := s.repo().With(s.owner.Env())
	_, err := owned.Run(ctx, "worktree", "add", "--quiet", "--detach", "--no-checkout", s.Git.Dir, s.start)
	if err != nil {
		_ = os.RemoveAll(s.Git.GitDir) // git's error is the one to report
	}
	return err
}

// reusable is false where updating submodules could run git in a repository that a sandbox left.
func (s *Slot) reusable() bool {
	usedBySandbox := isDir(s.dotGit()) || git.Exists(s.home())
	if !usedBySandbox {
		return true
	}
	modules, err := s.repo().Lookup(s.start, ".gitmodules")
	return err == nil && !modules.IsFile()
}

// reuse brings a worktree that another has used to s.start.
func (s *Slot) reuse(ctx context.Context) error {
	s.loadInventory()
	if err := errors.Join(s.tidy(), s.pointAtPrivate(), s.lendFilterFolders(ctx)); err != nil {
		return err
	}
	removed := make(chan error)
	go func() { removed <- RemoveAll(s.private()) }()
	if err := errors.Join(s.checkoutFiles(ctx), <-removed); err != nil {
		return err
	}
	if err := s.checkoutSubmodules(ctx); err != nil {
		return err
	}
	return s.clean(ctx)
}

// lastingGitFiles are the entries of a worktree's git directory that one user leaves to the next.
var lastingGitFiles = []string{
	"HEAD", "index", "commondir", "gitdir", "logs", "modules", "refs", "reftable", inventoryFile,
}

// tidy forgets whatever the last user left git in the middle of.
func (s *Slot) tidy() error {
	entries, err := os.ReadDir(s.Git.GitDir)
	for _, e := range entries {
		if !slices.Contains(lastingGitFiles, e.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.Git.GitDir, e.Name())))
		}
	}
	return err
}

func (s *Slot) checkoutFiles(ctx context.Context) error {
	args := []string{
		"-c", "core.sparseCheckout=false", "-c", "core.autocrlf=false",
		"checkout", "--quiet", "--force", "--ignore-other-worktrees",
	}
	if s.branch == "" {
		// It writes nothing that must last.
		args = slices.Concat([]string{"-c", "core.fsync=none"}, args, []string{"--detach"})
	} else {
		git.BreakLock(s.repo().Path("refs", "heads", s.branch+".lock")) // the branch is its claim holder's alone
		args = append(args, "--no-track", "-B", s.branch)
	}
	_, err := s.Git.Run(ctx, append(args, s.start, "--")...)
	return err
}

// checkoutSubmodules updates the submodules at any depth, and notes where they are.
func (s *Slot) checkoutSubmodules(ctx context.Context) error {
	s.submodules = nil
	modules, err := s.repo().Lookup(s.start, ".gitmodules")
	if !modules.IsFile() {
		return err
	}
	// Without --init, only submodules that the user set up are fetched, from
	// the addresses in the user's own config, which stays as it is.
	_, err = s.Git.Run(ctx, "-c", "protocol.file.allow=always",
		"submodule", "--quiet", "update", "--force", "--checkout")
	if err != nil {
		return err
	}
	const updateInner = "git submodule --quiet update --init --recursive --force"
	if _, err := s.Git.Run(ctx, "submodule", "--quiet", "foreach", updateInner); err != nil {
		return err
	}
	const printPlace = `printf '%s\0' "$displaypath" "$(git rev-parse --absolute-git-dir)"`
	out, err := s.Git.Run(ctx, "submodule", "--quiet", "foreach", "--recursive", printPlace)
	if err != nil {
		return err
	}
	for pair := range slices.Chunk(git.Fields(out), 2) {
		name, gitDir := pair[0], pair[len(pair)-1]
		s.submodules = append(s.submodules, s.Git.At(filepath.Join(s.Git.Dir, name), gitDir))
	}
	return nil
}

// Uncommit turns the commit that was checked out back into staged changes on
// its first parent. If it has a second, the merge is in progress again.
func (s *Slot) Uncommit(ctx context.Context) error {
	c, err := s.repo().ReadCommit(s.start)
	if err = errors.Join(err, RemoveAll(s.private())); err != nil {
		return err
	}
	if _, err := s.Git.Run(ctx, "reset", "--quiet", "--soft", c.Parents[0]); err != nil {
		return err
	}
	if len(c.Parents) == 1 {
		return nil
	}
	return errors.Join(
		os.WriteFile(filepath.Join(s.Git.GitDir, "MERGE_MSG"), []byte(c.Message), 0o666),
		os.WriteFile(filepath.Join(s.Git.GitDir, "MERGE_HEAD"), []byte(c.Parents[1]+"\n"), 0o666))
}
