package backlogmd

import (
	"bytes"
	"slices"
	"testing"

	"autobuild/backlog"
)

func reader(name, content string) Reader {
	return func(asked string) []byte {
		if asked == name {
			return []byte(content)
		}
		return nil
	}
}

func open(settings string) *Project {
	return Open(reader("backlog/config.yml", "project_name: x\n"+settings), "backlog/tasks")
}

func TestDetect(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"backlog/config.yml", "project_name: x", "backlog/tasks"},
		{".backlog/config.yml", "projectName: x", ".backlog/tasks"},
		{"backlog.config.yml", "backlog_directory: docs/plan", "docs/plan/tasks"},
		{"backlog.config.yml", "project_name: x", "backlog/tasks"},
		{"backlog/config.yml", "other: tool", ""},
	} {
		if got := Detect(reader(c.file, c.content)); got != c.want {
			t.Errorf("%s with %q gives %q, want %q", c.file, c.content, got, c.want)
		}
	}
}

func TestTheBoardsOwnStatuses(t *testing.T) {
	const own = "statuses: [Icebox, Next, QA, Shipped]\ndefault_status: Next"
	for _, c := range []struct {
		settings, file, status string
		want                   backlog.Status
		problems               int
	}{
		{own, "backlog/tasks/task-1 - A.md", "next", backlog.Todo, 0},
		{own, "backlog/tasks/task-1 - A.md", "Icebox", backlog.Draft, 0},
		{own, "backlog/tasks/task-1 - A.md", "SHIPPED", backlog.Done, 0},
		{own, "backlog/tasks/task-1 - A.md", "Limbo", backlog.Todo, 1},
		{own, "backlog/tasks/task-1 - A.md", "QA\npriority: soon", backlog.Draft, 1},
		{own, "backlog/tasks/task-1 - A.md", "Superseded", backlog.Cancelled, 0},
		{"priorities: [Now, High, Soon]", "backlog/tasks/task-1 - A.md", "To Do\npriority: soon", backlog.Todo, 0},
		{own, "backlog/completed/task-1 - A.md", "Limbo", backlog.Done, 0},
		{"statuses: [Ideas, To Do, Done, Old]", "backlog/tasks/task-1 - A.md", "Ideas", backlog.Draft, 0},
		{"statuses: [Ideas, To Do, Done, Old]", "backlog/tasks/task-1 - A.md", "Old", backlog.Draft, 0},
	} {
		parsed := backlog.Parse(c.file, []byte("---\nstatus: "+c.status+"\n---\n"))
		tasks, _ := open(c.settings).Place([]*backlog.Task{parsed}, nil)
		if got := tasks[0]; got.Status != c.want || len(got.Problems) != c.problems {
			t.Errorf("%q in %s is %s, with %v", c.status, c.file, got.Status, got.Problems)
		}
		if len(parsed.Problems) == 0 || parsed.Created != "" {
			t.Errorf("Place changed the parsed task: %+v", parsed)
		}
	}
	p := open(own)
	got := []string{p.Word(backlog.Todo), p.Word(backlog.Done), p.Word(backlog.Draft), p.Word(backlog.Human)}
	if want := []string{"Next", "Shipped", "Draft", "human"}; !slices.Equal(got, want) {
		t.Errorf("the words are %q, want %q", got, want)
	}
}

func TestAFreedIDIsAnotherTask(t *testing.T) {
	tasks := []*backlog.Task{
		{ID: "TASK-1", Created: "day", HasStatus: true},
		{ID: "TASK-2", Created: "day", HasStatus: true},
	}
	tasks, _ = open("").Place(tasks, []string{"task-1 - Old.md", "task-1 - Older.md"})
	if tasks[0].Created != "day#2" || tasks[1].Created != "day#0" {
		t.Errorf("got %q and %q", tasks[0].Created, tasks[1].Created)
	}
}

func TestFile(t *testing.T) {
	task := &backlog.Task{
		ID: "TASK-2", Title: "Fix: login", Status: backlog.Todo, DependsOn: []string{"TASK-1"}, Created: "2026-01-02",
	}
	const want = `---
id: TASK-2
title: "Fix: login"
status: To Do
created_date: '2026-01-02'
dependencies:
  - TASK-1
priority: high
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Why
<!-- SECTION:DESCRIPTION:END -->
`
	if name, data := open("").File(task, "Why\n"); name != "task-2 - Fix-login.md" || string(data) != want {
		t.Errorf("got %s:\n%s", name, data)
	}
	var plain *Project
	if name, data := plain.File(task, ""); name != "TASK-2.md" || !bytes.Equal(data, backlog.Format(task, "")) {
		t.Errorf("in a plain folder, got %s:\n%s", name, data)
	}
}
