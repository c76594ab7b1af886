package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"autobuild/internal/testkit/world"
)

func inOrder(t *testing.T, out string, parts ...string) {
	t.Helper()
	if !regexp.MustCompile(`(?s)` + strings.Join(parts, ".*")).MatchString(out) {
		t.Errorf("want %q in:\n%s", parts, out)
	}
}

func TestReportAndShowNeedOnlyGit(t *testing.T) {
	t.Parallel()
	const (
		hostile         = `</title></svg><script>document.body.remove()</script><img src=x> [a](b) | @c`
		failsWithMarkup = `checks: ['if [ -e broken ]; then echo "<img src=y> FAIL"; false; fi']`
		failsOnce       = `checks: ['[ -e "$WORLD/once" ] || { : >"$WORLD/once"; false; }']`
	)
	w := world.New(t)
	w.Config("max_repairs: 0", "max_followups: 0", failsWithMarkup)
	w.Task("big", `seq 700 >big; cost=2; followups='[{"title":"Tidy up"}]'`)
	w.Task("red", "write broken; cost=0.25")
	w.Task("shaky", "write shaky", failsOnce, "depends_on: [big]")
	w.Write("tasks/a.md", "---\ntitle: '"+hostile+"'\n---\n$ write a_test.go; cost=0.5\n")
	for i := range 995 {
		w.Task(fmt.Sprint("t", i), "", "depends_on: [red]")
	}
	w.Commit()
	w.Run(3, "run", "--set", "max_parallel=1")
	w.Run(3, "run") // it starts nothing, and must not empty the report
	w.Must(os.RemoveAll(w.Repo + "/.autobuild/sessions"))

	story := []string{
		"Needs you", "red", "FAIL", "autobuild retry red",
		"Landed", `\+700 -0 · 1 attempt · \\?\$2.00`,
		"Flaky",
		"Follow-ups", "Tidy up",
		"Totals", `\$2.75`,
	}
	inOrder(t, w.Run(0, "report"), story...)
	markdown := w.Run(0, "report", "--format=markdown")
	inOrder(t, markdown, story...)
	inOrder(t, markdown, regexp.QuoteMeta(`\<img src=x\> \[a\](b) \| @`+"\u2060c"))
	inOrder(t, w.Run(0, "show", "red"),
		"blocked", "checks-failed", "What failed", "FAIL",
		`1 attempt, \$0.25`, `1 file, \+1 -0`, "broken", "Next: autobuild retry red")

	page := w.Run(0, "report", "--format=html")
	inOrder(t, page, "default-src 'none'", "&lt;script&gt;", `id="timeline"`, "checks failed", `id="costs"`)
	if nodes := strings.Count(page, `class="node `); nodes != 1000 {
		t.Errorf("the page draws %d tasks", nodes)
	}

	w.Git("clone", "--quiet", ".", "../clone")
	var cloned struct {
		Landed []struct {
			ID   string
			Diff struct{ Added int }
		}
	}
	w.JSON(&cloned, "-C", "../clone", "report")
	if len(cloned.Landed) != 3 || !strings.Contains(fmt.Sprint(cloned.Landed), "{big {700}}") {
		t.Errorf("from trailers alone: %v", cloned.Landed)
	}
	w.Task("later", "write later")
	w.Commit()
	w.Run(3, "run")
	inOrder(t, w.Run(0, "report", "--run", "latest"), "^1 task landed")
	inOrder(t, w.Run(0, "report"), "^4 tasks landed")
}

func TestReportHidesNothingThatNeedsYou(t *testing.T) {
	t.Parallel()
	w := world.NewIn(t, t.TempDir(), world.FastBinary(t))
	for i := range 12 {
		w.Task(fmt.Sprint("t", i), "write GOAL.md")
	}
	w.Write("tasks/wide.md", "---\ntitle: 日本語\nstatus: draft\n---\n")
	w.Commit()
	w.Run(3, "run")
	inOrder(t, w.Run(0, "status"), "Do t1   it changes", "日本語  its file")
	page := w.Run(0, "report", "--format=html")
	inOrder(t, page, "Needs you <b>12</b>", `id="timeline"`, `class="needs-human"`)
}
