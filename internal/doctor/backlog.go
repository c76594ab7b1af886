package doctor

import (
	"context"
	"path"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// backlog checks the task files, and that a run will see them.
func (e *exam) backlog(ctx context.Context) {
	pending, err := e.p.Pending(ctx)
	e.failed(err) // the committed files can still be checked
	tasks := e.base.Backlog
	if !e.AllowDirty { // what is about to be committed is what matters
		tasks, err = e.p.Overlay(tasks, pending)
		if e.failed(err) {
			return
		}
	}
	for _, problem := range tasks.Problems() {
		level := Fail
		if problem.Warning || e.NoSessions {
			level = Warn
		}
		e.add(level, "%s", problem)
	}
	e.unseenTasks(pending, workspace.NotCommitted, e.commitCommand())
	e.unseenTasks(pending, workspace.NotPushed, e.pushCommand())
	if len(tasks.Tasks) == 0 && e.base.Base != "" {
		e.warn("there are no tasks in %s/ on %s", e.p.Config.TasksDir, e.p.Config.BaseBranch).
			suggest(`add one with: autobuild add "Title"`)
	}
	e.otherwisePass("%s", text.Count(len(tasks.Tasks), "task"))
}

// unseenTasks reports the task files that are pending for one reason, which command removes.
func (e *exam) unseenTasks(pending map[string]string, reason, command string) {
	var paths []string
	for name, why := range pending {
		if why == reason {
			paths = append(paths, name)
		}
	}
	if len(paths) == 0 {
		return
	}
	slices.Sort(paths)
	e.add(e.dirtyLevel(), "a run does not see task files that are %s: %s", reason, text.List(paths)).
		suggest("type: " + command)
}

func (e *exam) commitCommand() string {
	folder := e.p.Config.TasksDir
	if e.p.Tasks.Tool != nil { // tasks move between its folders
		folder = path.Dir(folder)
	}
	return "git add " + text.Quote(folder) + ` && git commit -m "Update the backlog"`
}

func (e *exam) dirtyLevel() Level {
	if e.AllowDirty {
		return Warn
	}
	return Fail
}

// checkout checks for uncommitted changes on the base branch, other than to tasks and settings.
func (e *exam) checkout(ctx context.Context) {
	all, err := e.p.Repo.CheckedOut(ctx)
	if e.failed(err) {
		return
	}
	at, onBase := all[e.p.LocalRef()]
	excused := e.Quick && e.AllowDirty
	if !onBase || !git.Exists(at.Dir) || excused {
		e.pass("%s is not checked out", e.p.Config.BaseBranch)
		return
	}
	if e.badFilter != nil { // a status would only say so again
		return
	}
	status, err := at.Status(ctx, "--untracked-files=normal")
	if err != nil {
		e.fail("git cannot read the checkout: %v", err)
	}
	var dirty []string
	for _, d := range status.Dirty {
		if !strings.HasPrefix(d.Path, ".autobuild/") && !e.p.Tasks.Holds(d.Path) {
			dirty = append(dirty, d.Path)
		}
	}
	if len(dirty) > 0 {
		const problem = "the checkout is dirty, and sessions do not see uncommitted changes: %s"
		e.add(e.dirtyLevel(), problem, text.List(dirty)).
			suggest("commit or stash them, or pass --allow-dirty")
	}
	e.otherwisePass("no uncommitted changes")
}
