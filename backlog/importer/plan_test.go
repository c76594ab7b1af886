package importer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"autobuild/backlog"
)

// outline gives each task's title, its status unless that is todo, and after "<" the place of each that it needs.
func outline(tasks []*backlog.Task) string {
	var rows []string
	for _, task := range tasks {
		row := task.Title
		if task.Status != backlog.Todo {
			row += " (" + string(task.Status) + ")"
		}
		for _, id := range task.DependsOn {
			row += fmt.Sprint(" <", 1+slices.IndexFunc(tasks, func(t *backlog.Task) bool { return t.ID == id }))
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "; ")
}

// expectOutlines imports each source, and again to see that nothing is added.
func expectOutlines(t *testing.T, file string, cases map[string][2]string) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			_, tasks := run(t, files(file, c[0]), file, nil)
			if got := outline(tasks); got != c[1] {
				t.Errorf("got  %s\nwant %s", got, c[1])
			}
			if again, _ := run(t, files(file, c[0]), file, tasks); len(again.Files) > 0 {
				t.Errorf("a second import added %s", again.Files[0].Title)
			}
		})
	}
}

func TestWhichHeadingsAreTasks(t *testing.T) {
	expectOutlines(t, "a.md", map[string][2]string{
		"sections":          {"## Bugs\n- [ ] a\n- [ ] b\n## Phase 2: UI\n- [ ] c\n", "a; b <1; c <2"},
		"numbered sections": {"## 1. Bugs\n- [ ] a\n- [ ] b\n## 2. Ideas\n- [ ] c\n", "a; b <1; c <2"},
		"the file's title":  {"# Task 12: Login\n- [ ] a\n- [ ] b\n", "a; b <1"},
		"Tasks":             {"## Tasks\n- [ ] a\n## Task list\n- [ ] b\n## Task Summary\n", "a; b <1"},
		"no boxes":          {"## Task 1: A\ntext\n## Task 2 — B\n### Step 1\n### Step 2\n", "A; B <1"},
		"extended numbers":  {"## 🔧 Task 1a: A\n## **Task 1.2.** B\n## US-3b: C\n", "A; B <1; C <2"},
		"other names": {
			"## Task II: A ##\n## [Task 3] B\n## _Task Four: C_\n## Phase 2, Task 5: D\n", "A; B <1; C <2; D <3",
		},
		"tickets": {
			"## SHOP-1: A\n- [ ] x\n- [ ] y\n## RISK-1: B\n## RISK-2: C\n## SHOP-2: D\n- [ ] z\n", "A; D <1",
		},
		"bullets": {"- **Task 1: A**\n  - [ ] x\n  - [ ] y\n- Task 2: B\n  - [ ] z\n", "A; B <1"},
		"a phase with success criteria": {
			"## Phase 1: A\n### Changes\ntext\n### Success Criteria:\n#### Manual\n- [ ] It loads\n", "Phase 1: A",
		},
		"verification": {
			"### Task 1: A\n### Verification\n- [ ] The page loads\n- [ ] Add a probe\n", "A; Add a probe <1",
		},
		"no numbers": {"## Add a cart\n- [ ] x\n- [ ] y\n- [ ] Commit\n", "Add a cart"},
		"held": {
			"## Task 1: A (deferred)\n## Task 2: B\nStatus: done\n", "A (deferred) (draft); B (done)",
		},
		"code in a list":    {"## Task 1: A\n1. ```sh\n   # Task 9: no\n   ```\n## Task 2: B\n", "A; B <1"},
		"a terminal's link": {"- [ ] \x1b]8;;file:///a\x1b\\a\x1b]8;;\a\n", "a"},
		"the innermost":     {"## Story 1: S\n### Task 1: A\n### Task 2: B\n", "A; B <1"},
		"bold lines":        {"**Task 1: A**\n- [ ] x\n- [ ] y\n\n**Task 2: B**\n- [ ] z\n", "A; B <1"},
		"underlined":        {"Task 1: A\n---\n- [ ] x\n- [ ] y\n\nTask 2: B\n===\n", "A; B <1"},
		"steps":             {"# P\n## Step 1: A\n- [ ] x\n- [ ] y\n## Step 2: B\n", "A; B <1"},
		"boxes called step": {"## A\n- [ ] Step 1: x\n- [ ] Step 2: y\n## Later\n- [ ] b\n", "A; b <1"},
		"with criteria": {
			"## A\n### Acceptance criteria\n- [ ] x\n- [ ] y\n## B\n**Acceptance:**\n- [ ] z\n", "A; B <1",
		},
		"a checkpoint": {"## Task 1: A\n## Checkpoint: green\n- [ ] x is there\n## Task 2: B\n", "A; B <1"},
		"OpenSpec":     {"## 1. A\n- [ ] 1.1 x\n- [ ] 1.2 y\n## 2. B\n- [x] 2.1 z\n", "A; B (done)"},
		"Kiro":         {"- [ ] 1. A\n- [ ]* 1.1 x\n- [ ] 2.0 B\n- [ ] 2.1 y\n", "1. A; 2.0 B <1"},
		"finished": {
			"## Task 1: A ✅\n## Task 2: B\n**Status:** Done\n## [x] Task 3: C\n## Task 4: D\n- [x] x\n- [ ] y\n",
			"A (done); B (done); C (done); D",
		},
		"a stated need": {"## Task 1: A\n**Depends on:** Task 2\n## Task 2: B\n", "A <2; B"},
		"work beside":   {"## Task 1: A\n- [ ] x\n## Follow-ups\n- [ ] b\n", "A; b <1"},
		"a quoted plan": {"## Task 1: A\n```markdown\n```sh\n```\n## Task 9: no\n```\n## Task 2: B\n", "A; B <1"},
		"colour":        {"\x1b[32m- [ ] a\x1b[0m\n- \x1b[1;31m[x]\x1b[m b\n", "a; b (done)"},
		"extended ids":  {"- [ ] T1 a\n- [ ] T1A b\n- [ ] T1.1 [P] [US1, US2] c\n", "a; b <1; c <2"},
		"a range of them": {
			"- [x] T9 a\n- [x] T9b b\n- [x] T10 c\n- [ ] T11 after T9-T10\n",
			"a (done); b (done); c (done); after T9-T10 <1 <2 <3",
		},
	})
}

func TestExtendedIDsStayWhole(t *testing.T) {
	ids := []string{"T012", "T012a", "T012.1", "T012.1b", "T012-b", "T012AB", "T012-NEW", "T012_fix", "T-13", "T1000"}
	_, tasks := run(t, files("tasks.md", "- [ ] "+strings.Join(ids, " x\n- [ ] ")+" x\n"), "tasks.md", nil)
	for i, task := range tasks {
		if task.ID != ids[i] || task.Title != "x" {
			t.Errorf("%s became %s, titled %q", ids[i], task.ID, task.Title)
		}
	}
	_, tasks = run(t, files("agents.md", "1. API-AUTH-1 a\n2. T-2.1 b\n",
		"tickets/API-AUTH-1.md", "x", "tickets/T-2.1-b.md", "x"), "agents.md", nil)
	expect(t, tasks, "API-AUTH-1 todo 999 [] a", "T-2.1 todo 999 [API-AUTH-1] b")
}

func TestEachLineReachesTheTasksThatItIsAbout(t *testing.T) {
	list := "# Shop\nFor all.\n## Cart\nFor the cart.\n- [ ] a\nRuns on.\n\n```\nits code\n```\n## Till\n- [ ] b\n" +
		"\n| [ ] | in a table |\n## Rules\nBe brief.\n## Log\n" + strings.Repeat("long\n", maxContextBytes)
	r, _ := run(t, files("a.md", list), "a.md", nil)
	for text, want := range map[string][2]bool{
		"For all.": {true, true}, "Be brief.": {true, true}, "For the cart.": {true, false},
		"Runs on.": {true, false}, "its code": {true, false}, "in a table": {false, true}, "long": {},
	} {
		for i, f := range r.Files {
			if strings.Contains(string(f.Data), text) != want[i] {
				t.Errorf("%s has %q: %v", f.ID, text, !want[i])
			}
		}
	}
	if told := fmt.Sprint(r.Skipped, r.Warnings); !strings.Contains(told, "Log") || !strings.Contains(told, "line 14") {
		t.Errorf("it told %s", told)
	}
}

func TestStepsThatHaveTasksAreNotImportedAgain(t *testing.T) {
	task := func(id, title, from string) *backlog.Task {
		t := &backlog.Task{ID: id, Title: title, ImportedFrom: from}
		return backlog.Parse("tasks/"+id+".md", backlog.Format(t, ""))
	}
	const plan = "## Task 1: A\n- [ ] x\n- [ ] Commit\n- [ ] new\n## Task 2: B\n- [ ] y\n- [ ] Commit\n"
	_, tasks := run(t, files("p.md", plan), "p.md", []*backlog.Task{
		task("p-001", "retitled", "p.md#"+digest("Task 1: A\nx\n1")),
		task("p-002", "Commit", "p.md#"+digest("Task 1: A\nCommit\n1")),
	})
	if got := outline(tasks); got != "retitled; Commit; new <2; B <3" {
		t.Errorf("got %s", got)
	}
	r, _ := run(t, files("t.md", "- [ ] T1 a\n- [ ] T1.1 [P] b\n"), "t.md",
		[]*backlog.Task{task("T1", "a", "t.md#T1"), task("T1-2", "1 [P] b", "t.md#T1")})
	if len(r.Files) > 0 {
		t.Errorf("it added %s", r.Files[0].ID)
	}
}

func TestAnEditedSourceIsNamed(t *testing.T) {
	const plan = "## Task 1: A\nOld.\n- [ ] x\n- [ ] y\n## Task 2: B\n"
	first, tasks := run(t, files("p.md", plan), "p.md", nil)
	for edit, want := range map[[2]string]string{
		{"Old.", "New."}:     `from "New." on`,
		{": B", ": C"}:       "tasks/p-002.md (B) holds work that p.md has dropped or renamed",
		{"[ ] x", "[x] x"}:   "",
		{"Task 1", "Task 7"}: "",
	} {
		edited := strings.Replace(plan, edit[0], edit[1], 1)
		r, _ := run(t, files("p.md", edited, tasks[0].Path, string(first.Files[0].Data)), "p.md", tasks)
		told := strings.Join(r.Warnings, "\n")
		if !strings.Contains(told, want) || len(r.Warnings) != count(want != "") {
			t.Errorf("%q: the warnings are %q", edit, told)
		}
	}
}

func TestANewStepOfAnImportedTaskIsNamed(t *testing.T) {
	const plan = "## Task 1: A\n- [ ] x\n"
	first, tasks := run(t, files("p.md", plan), "p.md", nil)
	r, _ := run(t, files("p.md", plan+"- [ ] y\n", tasks[0].Path, string(first.Files[0].Data)), "p.md", tasks)
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], `lacks the step "y"`) {
		t.Errorf("the warnings are %q", r.Warnings)
	}
}
