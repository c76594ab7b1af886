// Package upgrade takes over a repository from the Python program of the same
// name, which keeps its state as uncommitted statuses and unrecorded branches.
//
// It is not part of autobuild's library: its names may change in any release.
package upgrade

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// What only the Python program makes.
const (
	runLock      = ".autobuild/run.lock"
	backlogLock  = ".autobuild/backlog.lock"
	worktreesDir = ".autobuild/worktrees"
)

// ErrRunning means that the Python program holds its run lock.
var ErrRunning = errors.New("the Python autobuild is running here (it holds " + runLock + "); " +
	"let it end or stop it, then type: autobuild init")

// Running reports whether the Python program is at work in the checkout.
func Running(p *workspace.Project) bool { return store.LockAt(p.Path(runLock)).Held() }

// hasPythonFiles reports whether any of what only the Python program makes is there.
func hasPythonFiles(p *workspace.Project) bool {
	return git.Exists(p.Path(runLock)) || git.Exists(p.Path(backlogLock)) || git.Exists(p.Path(worktreesDir))
}

// Leftovers describes what would mislead a run. It is empty if there is nothing.
func Leftovers(ctx context.Context, p *workspace.Project) (found []string, err error) {
	branches, err := unmergedBranches(ctx, p)
	var names []string
	for _, b := range branches {
		names = append(names, store.Branch(b.task.ID))
	}
	if len(names) > 0 {
		found = append(found, "unmerged work on "+text.List(names))
	}
	if err != nil || !hasPythonFiles(p) {
		return found, err
	}
	if trees := worktrees(p); len(trees) > 0 {
		found = append(found, text.Count(len(trees), "worktree")+" in "+worktreesDir)
	}
	files, err := uncommitted(ctx, p)
	if len(files) > 0 {
		found = append(found, "uncommitted "+text.List(files))
	}
	return found, err
}

// uncommitted lists the task files that differ from their last commit.
func uncommitted(ctx context.Context, p *workspace.Project) ([]string, error) {
	pending, err := p.Pending(ctx)
	maps.DeleteFunc(pending, func(_, why string) bool { return why != workspace.NotCommitted })
	return slices.Sorted(maps.Keys(pending)), err
}

// worktrees lists the sessions' worktrees that git still knows.
func worktrees(p *workspace.Project) (trees []git.Checkout) {
	entries, _ := os.ReadDir(p.Path(worktreesDir)) // there may be none
	for _, e := range entries {
		dir := filepath.Join(p.Path(worktreesDir), e.Name())
		link, err := os.ReadFile(filepath.Join(dir, ".git"))
		if err != nil {
			continue
		}
		// Only the name in the link counts: the repository may have been moved.
		gitDir := p.Repo.Path("worktrees", filepath.Base(strings.TrimSpace(string(link))))
		if git.Exists(filepath.Join(gitDir, "HEAD")) {
			trees = append(trees, p.Repo.At(dir, gitDir))
		}
	}
	return trees
}
