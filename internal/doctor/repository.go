package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"autobuild/integrate"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/scaffold"
	"autobuild/session/worktree"
)

func (e *exam) git(ctx context.Context) {
	out, err := git.Version(ctx)
	if e.failed(err) {
		return
	}
	e.lfs(ctx)
	e.pass("%s", out)
}

func (e *exam) lfs(ctx context.Context) {
	used, err := e.p.Repo.UsesLFS(e.base.Base)
	if e.failed(err) || !used {
		return
	}
	_, err = e.p.Repo.Run(ctx, "lfs", "version")
	if proc.ExitCode(err) == 1 { // git has no such command
		e.add(Fail, "install git-lfs, then type: git lfs install",
			"this repository uses Git LFS, which is not installed")
		return
	}
	if e.failed(err) {
		return
	}
	filter, err := e.p.Repo.Config(ctx, "filter.lfs.clean")
	if !e.failed(err) && filter == "" {
		e.add(Fail, "type: git lfs install",
			"this repository uses Git LFS, but git is not set up for it, so worktrees would hold only pointers")
	}
}

func (e *exam) identity(ctx context.Context) {
	const patience = 20 * time.Second
	who, err := e.p.Repo.Run(ctx, "var", "GIT_COMMITTER_IDENT")
	if err != nil {
		e.add(Fail, `type: git config --global user.name "Your Name" && git config --global user.email you@example.com`, "git does not know who you are")
		return
	}
	who, _, _ = strings.Cut(who, ">")
	author := e.p.Repo.Author(ctx)
	if e.failed(author.Err()) {
		return
	}
	if !author.Signs() {
		e.pass("commits are made as %s>", who)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	tree, err := e.p.Repo.EmptyTree()
	if err == nil {
		_, err = author.Commit(ctx, git.Commit{Tree: tree, Message: "Try signing\n"})
	}
	if err != nil {
		e.add(Fail, "unlock the key so that it needs no prompt, or turn commit.gpgSign off", "commits cannot be signed unattended: %s", text.Line(err.Error()))
	}
	e.pass("commits are made and signed as %s>", who)
}

func (e *exam) baseBranch(ctx context.Context) {
	c := e.p.Config
	local, err1 := e.p.Repo.Resolve(e.p.LocalRef())
	head, err2 := e.p.Repo.Resolve("HEAD")
	clash, err3 := e.p.Repo.Resolve("refs/heads/autobuild")
	if e.failed(cmp.Or(err1, err2, err3)) {
		return
	}
	if clash != "" {
		e.add(Fail, "type: git branch -m autobuild autobuild-setup", "a branch named autobuild keeps git from making the tasks' branches, autobuild/ID")
	}
	switch {
	case c.Push && e.p.RemoteURL == "":
		e.add(Fail, "add it with git remote add, or set push: false", "push is on, but there is no remote %q", c.Remote)
	case e.base.Base != "":
		if c.Push {
			if err := integrate.Unpushed(ctx, e.p); err != nil {
				e.add(Fail, "", "%v", err)
			}
		}
		e.pass("%s is at %s", c.BaseBranch, git.Short(e.base.Base))
	case local != "":
		e.add(Fail, "type: "+e.pushCommand(), "%s is not on %s", c.BaseBranch, c.Remote)
	case head == "":
		e.add(Fail, `type: git add -A && git commit -m "Add the backlog"`, "the repository has no commit yet")
	default:
		likely, err := scaffold.DetectBase(ctx, e.p.Repo)
		if e.failed(err) {
			return
		}
		fix := fmt.Sprintf("create it, or set base_branch: %s in .autobuild/config.yml", likely)
		e.add(Fail, fix, "there is no branch %s", c.BaseBranch)
	}
}

func (e *exam) pushCommand() string {
	return "git push " + text.Quote(e.p.Config.Remote) + " " + text.Quote(e.p.Config.BaseBranch)
}

func (e *exam) backlog(ctx context.Context) {
	pending, err := e.p.Pending(ctx)
	if err != nil {
		e.add(Fail, "", "%v", err)
	}
	tasks := e.base.Backlog
	if !e.AllowDirty { // what is about to be committed is what matters
		if tasks, err = e.p.Overlay(tasks, pending); err != nil {
			e.add(Fail, "", "%v", err)
			return
		}
	}
	for _, problem := range tasks.Problems() {
		level := Fail
		if problem.Warning || e.NoSessions {
			level = Warn
		}
		e.add(level, "", "%s", problem)
	}
	folder := e.p.Config.TasksDir
	if e.p.Tasks.Tool != nil { // tasks move between its folders
		folder = path.Dir(folder)
	}
	for why, fix := range map[string]string{
		workspace.NotCommitted: "type: git add " + text.Quote(folder) + ` && git commit -m "Update the backlog"`,
		workspace.NotPushed:    "type: " + e.pushCommand(),
	} {
		paths := slices.DeleteFunc(slices.Sorted(maps.Keys(pending)), func(path string) bool { return pending[path] != why })
		if len(paths) > 0 {
			e.add(e.dirtyLevel(), fix, "a run does not see task files that are %s: %s", why, text.List(paths))
		}
	}
	if len(tasks.Tasks) == 0 && e.base.Base != "" {
		e.add(Warn, `add one with: autobuild add "Title"`, "there are no tasks in %s/ on %s", e.p.Config.TasksDir, e.p.Config.BaseBranch)
	}
	e.pass("%s", text.Count(len(tasks.Tasks), "task"))
}

func (e *exam) dirtyLevel() Level {
	if e.AllowDirty {
		return Warn
	}
	return Fail
}

func (e *exam) checkout(ctx context.Context) {
	all, err := e.p.Repo.CheckedOut(ctx)
	if e.failed(err) {
		return
	}
	at, onBase := all[e.p.LocalRef()]
	if !onBase || !git.Exists(at.Dir) || e.Quick && e.AllowDirty {
		e.pass("%s is not checked out", e.p.Config.BaseBranch)
		return
	}
	status, err := at.Status(ctx, "--untracked-files=normal")
	if err != nil {
		e.add(Fail, "", "git cannot read the checkout: %v", err)
	}
	var dirty []string
	for _, d := range status.Dirty {
		if !strings.HasPrefix(d.Path, ".autobuild/") && !e.p.Tasks.Holds(d.Path) {
			dirty = append(dirty, d.Path)
		}
	}
	if len(dirty) > 0 {
		e.add(e.dirtyLevel(), "commit or stash them, or pass --allow-dirty", "the checkout is dirty, and sessions do not see uncommitted changes: %s", text.List(dirty))
	}
	e.pass("no uncommitted changes")
}

func (e *exam) config(ctx context.Context) {
	if !e.Quick { // every command prints these by itself
		for _, warning := range e.p.Warnings {
			e.add(Warn, "", "%s", warning)
		}
	}
	copies := e.p.Pool.Copies()
	for _, name := range copies {
		ignored, err := e.p.Repo.Ignores(ctx, name)
		if err != nil { // as for a path in a submodule
			e.add(Warn, "make sure that it does", "copy names %s, and git cannot say if it ignores that: %v", name, err)
		} else if !ignored {
			e.add(Fail, "add it to .gitignore, or take it out of copy", "copy names %s, which git does not ignore, so it could be committed", name)
		}
	}
	for _, pattern := range e.p.Config.Copy {
		if !slices.ContainsFunc(copies, func(name string) bool { return worktree.Matches(pattern, name) }) {
			e.add(Warn, "create it, or take it out of copy", "copy names %s, which is not in the checkout", pattern)
		}
	}
	e.pass("integration is %s, with up to %s at once", e.p.Config.Integration, text.Count(e.p.Config.MaxParallel, "session"))
}

func (e *exam) disk(context.Context) {
	const comfortable = 8 * worktree.DiskFloor
	free, where := e.p.Pool.FreeSpace()
	if err := e.p.Pool.CheckDisk(); err != nil {
		e.add(Fail, "", "%v", err)
	} else if free < comfortable {
		e.add(Warn, "make room for a worktree per session and check", "the disk of %s has only %d MiB free", where, free>>20)
	}
	e.pass("%d GiB free", free>>30)
}
