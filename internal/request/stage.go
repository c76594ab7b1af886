package request

import (
	"context"
	"slices"

	"autobuild/backlog"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/prompt"
)

// stage commits on the run branch the record's tasks that are not there yet.
func (e *engine) stage(ctx context.Context) error {
	base, err := e.p.Snapshot()
	if err != nil {
		return err
	}
	files, err := e.missingTaskFiles(base)
	if len(files) == 0 || err != nil {
		return err
	}
	checkout, err := e.p.Repo.CheckoutOf(ctx, e.p.LocalRef())
	if err != nil {
		return err
	}
	if checkout.Dir != "" {
		return stop("%s is checked out in %s, so tasks cannot be added to it; switch to another branch there",
			RunBranch(e.r.ID), checkout.Dir)
	}
	return e.commitTaskFiles(base.Base, files)
}

// missingTaskFiles writes a blob for each task that base lacks, and returns them by path.
func (e *engine) missingTaskFiles(base workspace.Snapshot) (map[string]git.Entry, error) {
	files := map[string]git.Entry{}
	var ids []string
	for i, task := range e.r.Tasks {
		id := e.r.taskID(i)
		ids = append(ids, id)
		if base.Task(id) != nil {
			continue
		}
		front, body := task.File(id, ids)
		blob, err := e.p.Repo.Write("blob", backlog.Format(front, body+e.background(i)+e.r.guidance()))
		if err != nil {
			return nil, err
		}
		files[tasksDir(e.r.ID)+"/"+id+".md"] = git.Entry{Mode: git.ModeFile, ID: blob}
		e.announceChecks(id, task.Checks)
	}
	return files, nil
}

// announceChecks shows the commands that a task will run beyond the project's own, since a model chose them.
func (e *engine) announceChecks(task string, checks []string) {
	for _, check := range checks {
		if !slices.Contains(e.p.Config.Checks, check) {
			e.Events.Say(event.Note, task, "will be checked with: "+check)
		}
	}
}

// commitTaskFiles adds a commit with the files to the run branch, which must still be at tip.
func (e *engine) commitTaskFiles(tip string, files map[string]git.Entry) error {
	repo, ref := e.p.Repo, e.p.LocalRef()
	parent, err := repo.ReadCommit(tip)
	if err != nil {
		return err
	}
	tree, err := repo.Edit(parent.Tree, files)
	if err != nil {
		return err
	}
	message := "Plan " + text.Count(len(files), "task") + "\n"
	commit, err := repo.WriteCommit(git.Commit{Tree: tree, Parents: []string{tip}, Message: message})
	if err != nil {
		return err
	}
	git.BreakLock(repo.Path(ref + ".lock")) // a kill may have left one
	err = repo.UpdateRefs(git.Update{Ref: ref, Old: tip, New: commit})
	crash.Point("tasks-staged")
	return err
}

// background is the section of a task's file that says what the task is a part of.
func (e *engine) background(task int) string {
	if e.r.NoPlan && task == 0 {
		return "" // it is the whole request
	}
	s := "\n## Background\n\n" +
		"This task is part of the request below. " +
		"Only the criteria above are this task's; other tasks do the rest.\n\n" +
		prompt.Fence(text.Plain(e.r.Prompt)) + "\n"
	for _, a := range e.brief().Answers {
		s += "\nAsked: " + text.Line(a.Question) + "\n\n" + prompt.Fence(a.Answer) + "\n"
	}
	return s
}

// guidance is the section of a task's file that says how to work.
func (r *Record) guidance() string {
	if r.Guidance == "" {
		return ""
	}
	return "\n## How to work\n\n" + prompt.Fence(r.Guidance) + "\n"
}
