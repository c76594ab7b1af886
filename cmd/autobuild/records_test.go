package main_test

import (
	"os"
	"strings"
	"testing"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/world"
)

// frozen is a repository as format version 1 left it in the middle of a run. The file is never made again.
func frozen(t *testing.T) *world.World {
	w := world.New(t)
	export, err := os.Open("testdata/records-v1.export")
	w.Must(err)
	defer export.Close()
	load := w.Cmd("git", "fast-import", "--quiet")
	load.Stdin = export
	w.Must(proc.Run(t.Context(), load))
	w.Git("reset", "--quiet", "--hard")
	return w
}

func TestRecordsOfVersion1Open(t *testing.T) {
	t.Parallel()
	w := frozen(t)
	w.Expect("landed=done", "failed=blocked", "asking=needs-human", "killed=todo")
	if row := w.Tasks()["failed"]; row.Attempts != 1 || row.CostUSD != 2 || row.Cause != "checks-failed" {
		t.Errorf("%+v", row)
	}
	w.Mark("go")
	w.Run(0, "retry", "failed")
	w.Run(0, "answer", "asking", "Blue")
	out := w.Run(0, "run")
	if !strings.Contains(out, "resuming run yfccpzdd") || !strings.Contains(out, "7 sessions, $6.00") {
		t.Errorf("the run's spending was not carried on:\n%s", out)
	}
	if w.Marked("there") {
		t.Error("the killed session's commit was not carried on from")
	}
	for _, work := range []string{"mended.txt", "asked.txt", "half.txt"} {
		if w.Read(work) == "" {
			t.Errorf("%s did not land", work)
		}
	}
}

func TestRecordsOfANewerVersionAreRefused(t *testing.T) {
	t.Parallel()
	for _, ref := range []string{"refs/autobuild/tasks/failed", "refs/autobuild/runs/main"} {
		w := frozen(t)
		message := strings.Replace(w.Git("log", "-1", "--format=%B", ref), `"version": 1`, `"version": 2`, 1)
		w.Git("update-ref", ref, w.Git("commit-tree", "-p", ref, "-m", message, ref+"^{tree}"))
		before := w.Git("for-each-ref")
		for _, command := range []string{"status", "run"} {
			out := w.Run(1, command)
			if !strings.Contains(out, ref+" has format version 2") || !strings.Contains(out, "upgrade autobuild") {
				t.Errorf("%s: %s", command, out)
			}
		}
		if w.Git("for-each-ref") != before {
			t.Error("a ref was changed")
		}
	}
}
