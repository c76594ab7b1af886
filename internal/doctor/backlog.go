package doctor

import (
	"context"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/integrate"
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
	e.taskProblems(tasks)
	e.unseenTasks(pending, workspace.NotCommitted, e.commitCommand)
	e.unseenTasks(pending, workspace.NotPushed, func() string { return integrate.PushCommand(ctx, e.p) })
	if len(tasks.Tasks) == 0 && e.base.Base != "" {
		e.warn("there are no tasks in %s/ on %s", e.p.Config.TasksDir, e.p.Config.BaseBranch).
			suggest(`add one with: autobuild add "Title"`)
	}
	e.otherwisePass("%s", text.Count(len(tasks.Tasks), "task"))
}

// taskProblems lists what is wrong in the task files. A broken task holds only itself and what depends on it,
// so it fails the check only if that leaves the run nothing to do.
func (e *exam) taskProblems(tasks *backlog.Backlog) {
	broken, behind, sound := sortOut(tasks, e.Tasks)
	nothingCanRun := len(broken) > 0 && sound == 0
	for _, problem := range tasks.Problems() {
		level := Warn
		if nothingCanRun && !problem.Warning && !e.NoSessions {
			level = Fail
		}
		e.add(level, "%s", problem)
	}
	if len(broken) == 0 || nothingCanRun {
		return
	}
	held := text.List(broken)
	if behind > 0 {
		held += " and " + text.Count(behind, "dependent task")
	}
	e.warn("errors in task files hold %s; the rest can run", held)
}

// sortOut divides the unfinished tasks that are named, with what they need, or else all of them. It gives the ids of
// those whose files have errors, how many others wait for those, and how many do not and are not held.
func sortOut(tasks *backlog.Backlog, names []string) (broken []string, behind, sound int) {
	var wanted []int
	if len(names) > 0 {
		wanted, _ = workspace.Snapshot{Backlog: tasks}.Find(names...) // the run refuses an unknown one
	} else {
		for i := range tasks.Tasks {
			wanted = append(wanted, i)
		}
	}
	standings := tasks.Standings(func(*backlog.Task) backlog.Progress { return backlog.Progress{} })
	held := make([]bool, len(tasks.Tasks))
	for _, i := range tasks.Needs(wanted...) { // dependencies first
		switch standings[i].State {
		case backlog.StateInvalid:
			held[i] = true
			broken = append(broken, tasks.Tasks[i].ID)
		case backlog.StateWaiting:
			held[i] = slices.ContainsFunc(tasks.Dependencies(i), func(d int) bool { return held[d] })
			if held[i] {
				behind++
			}
		case backlog.StateTodo:
			sound++
		}
	}
	slices.Sort(broken)
	return slices.Compact(broken), behind, sound
}

// unseenTasks reports the task files that are pending for one reason, which command removes.
func (e *exam) unseenTasks(pending map[string]string, reason string, command func() string) {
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
		suggest("type: " + command())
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
