package queue

import (
	"fmt"
	"path"
	"regexp"
	"sync"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// stamp returns tree with the status of a candidate's task set, and its follow-ups added.
func (q *Queue) stamp(base workspace.Snapshot, c *integrate.Candidate, tree string) (string, error) {
	others, err := integrate.AlsoUndone(q.p, c.Record, c.Onto)
	if err != nil {
		return "", err
	}
	edits := map[string]git.Entry{}
	for _, t := range append(others, c.Task) {
		edits[t.Path], err = q.stampedFile(tree, t.Path, c.Record)
		if err != nil {
			return "", err
		}
	}
	if !c.Record.Undo {
		if err := q.fileFollowups(base, c, tree, edits); err != nil {
			return "", err
		}
	}
	return q.p.Repo.Edit(tree, edits)
}

// stampedFile writes a copy of a task's file that shows a record's work as arrived.
func (q *Queue) stampedFile(tree, name string, r *store.Record) (git.Entry, error) {
	repo, tool := q.p.Repo, q.p.Tasks.Tool
	to := backlog.Done
	if r.Undo {
		to = backlog.Todo
	}
	stamp, word := backlog.Stamp, tool.Word(to)
	if r.Reopened != "" {
		stamp, word = backlog.StampAmended, r.Reopened
	} else if tool.Finished(name) {
		reason := name + " cannot be reopened there; move it back to " + q.p.Config.TasksDir
		return git.Entry{}, reaper.Find(store.GaveUp, reason)
	}
	file, err := repo.Lookup(tree, name)
	if err != nil {
		return file, err
	}
	if !file.IsFile() { // the work replaced the tasks folder with something else
		return file, reaper.Find(store.Protected, "it removes "+name, name)
	}
	object, err := repo.Read(file.ID)
	if err != nil {
		return file, err
	}
	stamped, err := stamp(object.Data, word)
	if err != nil {
		return file, reaper.Find(store.GaveUp, fmt.Sprintf("%s cannot be marked %s: %v", name, to, err))
	}
	file.ID, err = repo.Write("blob", stamped)
	return file, err
}

// fileFollowups adds a file for each follow-up to edits, under the first id that is free.
func (q *Queue) fileFollowups(
	base workspace.Snapshot, c *integrate.Candidate, tree string, edits map[string]git.Entry,
) error {
	number := 0
	for i, f := range c.Record.Followups {
		t := followupTask(c.Task, f, i < q.p.Config.MaxFollowups)
		for {
			number++
			t.ID = fmt.Sprintf("%s-f%d", c.Task.ID, number)
			if !backlog.ValidID(t.ID) {
				c.Unfiled = append(c.Unfiled, fmt.Sprintf("%q: its id would be too long", text.Head(t.Title, 200)))
				break
			}
			if filed := base.Task(t.ID); c.Record.Reopened != "" && filed != nil && filed.Title == t.Title {
				break // an earlier landing has filed it
			}
			name, data := q.p.Tasks.Tool.File(t, f.Notes)
			name = path.Join(q.p.Config.TasksDir, name)
			existing, err := q.p.Repo.Lookup(tree, name)
			if err != nil {
				return err
			}
			if existing.ID != "" || base.Task(t.ID) != nil {
				continue
			}
			blob, err := q.p.Repo.Write("blob", data)
			if err != nil {
				return err
			}
			edits[name] = git.Entry{Mode: git.ModeFile, ID: blob}
			c.Followups = append(c.Followups, t.ID)
			break
		}
	}
	return nil
}

// secondGeneration matches a follow-up of a follow-up, whose own are filed only as drafts.
var secondGeneration = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-f\d+-f\d+$`) })

// followupTask is the task for a follow-up, still without an id.
func followupTask(parent *backlog.Task, f store.Followup, withinLimit bool) *backlog.Task {
	t := &backlog.Task{Title: f.Title, Status: backlog.Todo, Priority: f.Priority, DependsOn: []string{parent.ID}}
	if f.Priority <= 0 {
		t.Priority = backlog.DefaultPriority
	}
	if !withinLimit || secondGeneration().MatchString(parent.ID) {
		t.Status = backlog.Draft
	}
	return t
}
