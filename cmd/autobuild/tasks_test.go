package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/testkit/world"
)

func fastWorld(t *testing.T) *world.World {
	t.Helper()
	t.Parallel()
	return world.NewIn(t, t.TempDir(), world.FastBinary(t))
}

func TestEachImportedFormatDrains(t *testing.T) {
	t.Parallel()
	for _, source := range []string{
		"TODO.md",
		"plan.md",
		"specs/001-quotes/tasks.md",
		".taskmaster/tasks/tasks.json",
		".beads/issues.jsonl",
		"prd.json",
		"agents.md",
	} {
		t.Run(source, func(t *testing.T) {
			w := fastWorld(t)
			w.Must(os.CopyFS(w.Repo, os.DirFS("../../backlog/importer/testdata")))
			w.Script("claude", strings.Replace(w.Read("../bin/claude"), "\neval ", "\nwrite \"out/$ID\"\n# ", 1))
			w.Run(0, "import", "--dry-run", source)
			var first, second struct{ Files []struct{ ID, Status string } }
			w.JSON(&first, "import", source)
			w.JSON(&second, "import", w.Repo+"/"+source)
			if len(second.Files) > 0 {
				t.Errorf("a second import added %v", second.Files)
			}
			out := w.Run(0, "import", source)
			namesChecks := strings.Contains(out, "go test ./...")
			if !strings.Contains(out, "already imported") || namesChecks != (source == "agents.md") {
				t.Errorf("import printed:\n%s", out)
			}
			w.Commit()
			w.Run(0, "run")
			rows, starts := w.Tasks(), w.Starts()
			if len(starts) < 2 {
				t.Fatalf("sessions were started for %v", starts)
			}
			for _, f := range first.Files {
				ran := slices.Contains(starts, f.ID)
				state := rows[f.ID].State
				landed := f.Status == "todo" && state == "done"
				passedOver := f.Status == "todo" && !ran && state != "waiting"
				if ran != landed || passedOver {
					t.Errorf("%s was imported as %s and is %s; it ran: %v", f.ID, f.Status, state, ran)
				}
			}
		})
	}
}

func TestImportWarnsOfAListThatIsItselfATask(t *testing.T) {
	w := fastWorld(t)
	w.Write("tasks/todo.md", "- [ ] a\n")
	if out := w.Run(0, "import", "tasks/todo.md"); !strings.Contains(out, "tasks/todo.md is itself a task") {
		t.Errorf("import printed:\n%s", out)
	}
}

func TestLandingChangesOnlyTheStatus(t *testing.T) {
	w := fastWorld(t)
	file := func(name, status string) string {
		front := "\r\n--- \r\nTitle: Fix: café\r\nStatus:  " + status + "  # mine\r\n---\r\n"
		content := front + "\r\n---\r\nno final newline"
		if name == "wide é.MD" {
			wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
			w.Must(err)
			return wide
		}
		return "\ufeff" + content
	}
	names := []string{"wide é.MD", "crlf.md"}
	for _, name := range names {
		w.Write("tasks/"+name, file(name, "To Do"))
	}
	w.Must(os.Chmod(w.Repo+"/tasks/crlf.md", 0o755))
	w.Script("claude", strings.Replace(w.Read("../bin/claude"), "\neval ", "\nwrite \"out/$ID\"\n# ", 1))
	w.Commit()
	w.Run(0, "run")
	for _, name := range names {
		got, want := w.Read("tasks/"+name), file(name, "done")
		if got != want {
			t.Errorf("%s is %q, not %q", name, got, want)
		}
	}
	if entry := w.Git("ls-tree", "HEAD", "tasks/crlf.md"); !strings.HasPrefix(entry, "100755") {
		t.Errorf("the mode is lost: %s", entry)
	}
}

func TestBacklogPastItsLimitsIsRefused(t *testing.T) {
	w := fastWorld(t)
	w.Write("tasks/a.md", "---\nid: huge\n---\n"+strings.Repeat("x", 17<<20))
	w.Task("b", "write b", "depends_on: huge")
	w.Commit()
	for _, command := range []string{"run", "lint"} {
		out := w.Run(2, command)
		if !strings.Contains(out, "tasks/a.md:1: the file is larger than the limit") || strings.Contains(out, "b.md") {
			t.Errorf("%s printed:\n%s", command, out)
		}
	}
	w.Expect("huge=invalid", "b=waiting")

	// The files' object is missing, so reading any of them would fail in another way.
	var tree strings.Builder
	for i := range backlog.MaxTasks + 1 {
		fmt.Fprintf(&tree, "100644 %06d.md\x00%s", i, strings.Repeat("\x01", 20))
	}
	w.Write("../tree", tree.String())
	w.Write("../top", "040000 tree "+w.Git("hash-object", "-w", "-t", "tree", "../tree")+"\ttasks\n")
	w.Git("branch", "many", w.Git("commit-tree", "-m", "Many", w.Git("-c", "alias.top=!git mktree <../top", "top")))
	if out := w.Run(2, "run", "--set", "base_branch=many"); !strings.Contains(out, "100001, and the limit is 100000") {
		t.Errorf("run printed:\n%s", out)
	}
}

func TestGraphOfDenseAndDeepBacklogStaysSmall(t *testing.T) {
	w := fastWorld(t)
	const phases = 100
	for i := range 3 * phases {
		var front []string
		if before := i/3*3 - 3; before >= 0 {
			front = []string{fmt.Sprintf("depends_on: t%d, t%d, t%d", before, before+1, before+2)}
		}
		w.Task(fmt.Sprint("t", i), "true", front...)
	}
	out := w.Run(0, "graph")
	eachOnce := strings.Count(out, "  Do t") == 3*phases
	if !eachOnce || len(out) > 3*phases*200 || !strings.Contains(out, "Critical path (100 tasks)") {
		t.Errorf("graph printed:\n%s", out)
	}
}

func TestAddsSideBySideTakeDifferentIDs(t *testing.T) {
	w := fastWorld(t)
	for _, add := range []*world.Command{w.Start("add", "One"), w.Start("add", "Two"), w.Start("add", "Three")} {
		add.Exits(0)
	}
	got := w.Git("ls-tree", "-r", "--name-only", "HEAD")
	if got != "tasks/task-001.md\ntasks/task-002.md\ntasks/task-003.md" {
		t.Errorf("committed:\n%s", got)
	}
}

func TestPythonRunLockIsRespected(t *testing.T) {
	w := fastWorld(t)
	w.Task("a", "write a")
	w.Commit()
	lease, err := store.LockAt(w.Repo + "/.autobuild/run.lock").Take(0)
	w.Must(err)
	out := w.Run(2, "run") + w.Run(1, "init")
	if strings.Count(out, "the Python autobuild is running") != 2 || w.Read("GOAL.md") != "" {
		t.Errorf("they printed:\n%s", out)
	}
	lease.Release()
	w.Run(0, "run") // it left nothing that matters
	w.Expect("a=done")
}
