package integrate

import (
	"fmt"
	"path"
	"regexp"
	"sync"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// stamp returns a candidate's tree with the task's status set and its follow-ups added.
func (q *Queue) stamp(base workspace.Snapshot, c *candidate, r *store.Record) (string, error) {
	repo, tree, status := q.p.Repo, c.tree, backlog.Done
	if r.Undo {
		status = backlog.Todo
	}
	tool := q.p.Tasks.Tool
	if tool.Finished(c.task.Path) {
		return "", reaper.Find(store.GaveUp, c.task.Path+" cannot be reopened there; move it back to "+q.p.Config.TasksDir)
	}
	file, err := repo.Lookup(tree, c.task.Path)
	if err != nil {
		return "", err
	} else if !file.IsFile() { // the work replaced the tasks folder with something else
		return "", reaper.Find(store.Protected, "it removes "+c.task.Path, c.task.Path)
	}
	object, err := repo.Read(file.ID)
	if err != nil {
		return "", err
	}
	stamped, err := backlog.Stamp(object.Data, tool.Word(status))
	if err != nil {
		return "", reaper.Find(store.GaveUp, fmt.Sprintf("%s cannot be marked %s: %v", c.task.Path, status, err))
	}
	if file.ID, err = repo.Write("blob", stamped); err != nil {
		return "", err
	}
	edits := map[string]git.Entry{c.task.Path: file}
	if !r.Undo {
		if err := q.fileFollowups(base, c, r.Followups, edits); err != nil {
			return "", err
		}
	}
	return repo.Edit(tree, edits)
}

// fileFollowups adds a file for each follow-up to edits, under the first id that is free.
func (q *Queue) fileFollowups(base workspace.Snapshot, c *candidate, all []store.Followup, edits map[string]git.Entry) error {
	for i, n := 0, 1; i < len(all); n++ {
		t := q.followup(c.task, all[i], i, n)
		if !backlog.ValidID(t.ID) {
			c.unfiled = append(c.unfiled, fmt.Sprintf("%q: its id would be too long", text.Head(t.Title, 200)))
			i++
			continue
		}
		name, data := q.p.Tasks.Tool.File(t, all[i].Notes)
		t.Path = path.Join(q.p.Config.TasksDir, name)
		taken, err := q.p.Repo.Lookup(c.tree, t.Path)
		if err != nil {
			return err
		}
		if taken.ID != "" || base.Task(t.ID) != nil {
			continue
		}
		blob, err := q.p.Repo.Write("blob", data)
		if err != nil {
			return err
		}
		edits[t.Path] = git.Entry{Mode: git.ModeFile, ID: blob}
		c.followups = append(c.followups, t.ID)
		i++
	}
	return nil
}

// secondGeneration matches a follow-up of a follow-up, whose own are filed only as drafts.
var secondGeneration = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-f\d+-f\d+$`) })

// followup is a parent's i-th follow-up, under its n-th name.
func (q *Queue) followup(parent *backlog.Task, f store.Followup, i, n int) *backlog.Task {
	t := &backlog.Task{ID: fmt.Sprintf("%s-f%d", parent.ID, n), Title: f.Title, Status: backlog.Todo, Priority: f.Priority, DependsOn: []string{parent.ID}}
	if f.Priority <= 0 {
		t.Priority = backlog.DefaultPriority
	}
	if i >= q.p.Config.MaxFollowups || secondGeneration().MatchString(parent.ID) {
		t.Status = backlog.Draft
	}
	return t
}
