package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/groom"
	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/world"
)

// passesEveryTask is a groom.sh that passes each task in its prompt, for a dollar.
const passesEveryTask = `cost=1; reply "{\"tasks\":[$(sed -n 's/^### \(.*\)/{"id":"\1"}/p' | paste -sd, -)]}"`

func groomSessions(w *world.World) int { return strings.Count(w.Read("../groom-starts"), "\n") }

func TestGroomAccountsForWhatItDidNotRead(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config("plan_budget_usd: 2")
	for i := range 45 {
		w.Task(fmt.Sprint("t", i+1), "")
	}
	w.Task("broken", "", "priority: soon")
	w.Commit()
	w.Write("../groom.sh", passesEveryTask)
	wantText(t, w.Run(3, "groom"), "Read 40 tasks (2 sessions, $2.00)",
		"Not read: 5 tasks (t41, t42, t43, t44, t45): the plan_budget_usd of $2.00 is used up",
		"Not read: 1 task (broken): its file has an error")

	// A kill costs only its own session.
	w.Write("../groom.sh", `mark reading; await never`)
	killed := w.Start("groom")
	w.Await("the session", func() bool { return w.Marked("reading") })
	wantText(t, w.Run(2, "groom"), "another autobuild groom")
	killed.Stop(syscall.SIGKILL, 0)
	w.Write("../groom.sh", passesEveryTask)
	var r groom.Report
	w.JSON(&r, "groom")
	if len(r.Read) != 5 || len(r.ReadEarlier) != 40 || groomSessions(w) != 4 {
		t.Errorf("after %d sessions: %+v", groomSessions(w), r)
	}

	// New code may have done a task.
	w.Write("code.txt", "new\n")
	w.Commit()
	wantText(t, w.Run(0, "groom", "t7"), "Read 1 task ")
}

func TestGroomLeavesWorkInReviewAlone(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config("integration: branch")
	w.Task("a", "write a")
	w.Commit()
	w.Write("../groom.sh", `reply '{"tasks":[{"id":"a","already_done":"See a"}]}'`)
	wantText(t, w.Run(0, "groom"), "Waiting for you: 1 finding")
	w.Run(0, "run")
	wantText(t, w.Run(0, "groom", "--accept", "all"), "its work is under way or in review")
	if changed := w.Git("status", "--porcelain"); changed != "" {
		t.Error(changed)
	}
}

func TestGroomAsksInATerminal(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	const (
		head        = "\ufeff---\r\nid: TASK-1\r\ntitle: Export\r\nstatus: To Do\r\n"
		description = "---\r\n\r\n<!-- SECTION:DESCRIPTION:BEGIN -->\r\nExport it.\r\n"
		end         = "<!-- SECTION:DESCRIPTION:END -->\r\n"
		file        = "backlog/tasks/task-1 - Export.md"
	)
	w.Config("tasks_dir: backlog/tasks")
	w.Write("backlog/config.yml", "project_name: P\n")
	w.Write(file, head+"dependencies: []\r\n"+description+end)
	w.Write("backlog/tasks/task-2 - Store.md", "---\nid: TASK-2\ntitle: Store\nstatus: To Do\n---\n")
	w.Commit()
	check := "test -e " + strings.Repeat("long/", 30) + "END"
	w.Write("../groom.sh", `reply '{"tasks":[{"id":"TASK-2","already_done":"See store.go"},{"id":"TASK-1",`+
		`"questions":["Which format?","Which folder?"],"checks":["`+check+`"]}]}'`)

	first := openTerminal(t, w, "first", "trap : INT; autobuild groom")
	first.shows(`Which format\?\nYour answer`)
	w.Write(file, head+"dependencies: [] # mine\r\n"+description+end)
	first.press("CSV", "Enter")
	first.shows(`Which folder\?\nYour answer`)
	first.press("C-c")
	first.shows("exit 130, restored")

	second := openTerminal(t, w, "second", "autobuild groom")
	second.shows(`Which folder\?\nYour answer`)
	second.press("Enter")
	second.shows(`(?s)test -e long/.*END\nAccept\?`)
	second.press("y", "Enter")
	second.shows(`See store.go\nProposal: close it.*\nAccept\?`)
	second.press("YES", "Enter")
	second.shows("exit 0, restored", "Waiting for you: 1 finding", "git add backlog")

	want := head + "dependencies: [] # mine\r\nchecks:\r\n  - " + check + "\r\n" + description +
		"\r\n**Question:** Which format?\r\n\r\n**Answer:** CSV\r\n" + end
	if got := w.Read(file); got != want || groomSessions(w) != 1 {
		t.Errorf("after %d sessions the task is %q", groomSessions(w), got)
	}
	wantText(t, w.Read("backlog/tasks/task-2 - Store.md"), "status: Done\n")
}

func TestRealClaudeGroomsInBubblewrap(t *testing.T) {
	w, api := withModel(t, func(r modelapi.Request) modelapi.Step {
		review := object{"id": "a"}
		if strings.Contains(r.LastResult, "the wish") {
			review["already_done"] = "wish:1 has it"
		}
		read := modelapi.Step{Tool: "Read", Input: object{"file_path": "wish"}}
		return modelapi.Steps(read, structured(object{"tasks": []object{review}}), modelapi.Step{Text: "Done."})(r)
	}, "claude")
	b := box(t, w, "bubblewrap")
	b.config()
	b.Write("wish", "the wish\n")
	b.Commit()
	b.Write("tasks/a.md", "# Grant it\n")
	b.says(b.Run(0, "groom"), "wish:1 has it", "Read 1 task (1 session, $0.")
	for _, r := range api.Requests() {
		if body := string(r.Body); strings.Contains(body, `"name":"Bash"`) || strings.Contains(body, `"name":"Write"`) {
			t.Fatal("the session was given a tool that writes")
		}
	}
}
