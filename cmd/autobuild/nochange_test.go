package main

import (
	"strings"
	"testing"

	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/world"
)

const findsNothing = `report NOTHING_TO_CHANGE "search.txt has it"`

// alreadySearches gives a project a feature, and a second look that finds it.
func alreadySearches(w *world.World) {
	w.Write("search.txt", "It searches by title.\n")
	w.Write("../second-look.sh", `cost=0.25; cite search.txt "searches by title"`)
}

func TestNothingToChangeKilledAtEachStepIsPaidForOnce(t *testing.T) {
	h := onStandIn(t)
	h.Config("push: true")
	alreadySearches(h.World)
	h.Task("a", findsNothing)
	h.pushBacklog()
	for _, point := range []string{
		"session-collected", "verification-begun", "verifier-exited", "verifier-reply-kept",
		"candidate-built", "base-moved",
	} {
		h.killedAt(point, h.plainRun)
	}
	h.Run(0, "run")
	if row := h.Tasks()["a"]; h.Read("../second-look-starts") != "a\n" || row.CostUSD != 0.25 || row.State != "done" {
		t.Errorf("looked at %q: %+v", h.Read("../second-look-starts"), row)
	}
	h.counts(0, "a")
	h.has(h.Run(0, "status", "--json"), `"grade": "unchanged"`, `"quote": "searches by title"`)
	h.has(h.Git("show", "origin/main:tasks/a.md"), "status: done")
}

func TestNothingToChangeOnABranchLooksAtTheWorkThatItWaitsFor(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Config("integration: branch")
	w.Write("../second-look.sh", `cite a "a session 1"`)
	w.Task("a", "write a")
	w.Task("b", findsNothing, "depends_on: [a]")
	w.Commit()
	w.Run(0, "run")
	w.Expect("a=review", "b=review")
	w.Git("merge", "--quiet", "autobuild/b")
	if out := w.Run(0, "reap"); !strings.Contains(out, "1 task landed on main, 1 needed no change") {
		t.Error(out)
	}
}

func TestNothingToChangeIsOfferedAsAPullRequest(t *testing.T) {
	h := onStandIn(t)
	alreadySearches(h.World)
	h.Task("a", findsNothing)
	h.Task("b", "write b", "depends_on: [a]")
	h.pushBacklog()
	h.Run(0, "run")
	h.shows("a", "main")
	h.has(h.pr("a").Title, "Nothing to change: ")
	h.has(h.pr("a").Body, "**Grade:** unchanged", "**Citation:** `search.txt: searches by title`")

	h.cloneAfresh() // it has no records, and pays for no session
	h.Run(0, "run")
	h.Expect("a=review", "b=review")
	h.counts(2, "a", "b")
}

func TestDoWithNothingToChangeOpensNoPullRequest(t *testing.T) {
	d := hostedDoWorld(t)
	alreadySearches(d.World)
	d.pushBacklog()
	d.has(d.Run(0, "do", "--no-plan", "Search\n\n$ "+findsNothing), "nothing to change", "unchanged: search.txt has it")
	d.branches()
}

func TestRealClaudeFindsNothingToChange(t *testing.T) {
	const claim = `echo '{"status":"NOTHING_TO_CHANGE","summary":"See add.sh"}' >"$AUTOBUILD_SESSION_DIR/result.json"`
	done := modelapi.Step{Text: "Done."}
	w, api := withModel(t, func(r modelapi.Request) modelapi.Step {
		if !strings.Contains(r.Prompt, "a second look at the task") {
			return modelapi.Steps(modelapi.Step{Shell: claim}, done)(r)
		}
		met := strings.Contains(r.LastResult, "$1 + $2")
		citations := []any{
			object{"file": "add.sh", "quote": "echo $(($1 + $2))", "absent": false},
			object{"file": "old.sh", "quote": "", "absent": true},
		}
		return modelapi.Steps(
			modelapi.Step{Tool: "Read", Input: object{"file_path": "add.sh"}},
			structured(object{"criteria": []any{object{
				"number": 1, "met": met, "evidence": "It adds.", "citations": citations,
			}}}), done)(r)
	}, "claude")
	w.Write("add.sh", "echo $(($1 + $2))\n")
	w.Write("tasks/add.md", "# Add two numbers, and remove old.sh\n")
	w.Commit()
	if out := w.Run(0, "run"); !strings.Contains(out, "0 tasks landed on main, 1 needed no change (1 session") {
		t.Fatal(out)
	}
	for _, r := range api.Requests() {
		isSecondLook := strings.Contains(r.Prompt, "a second look at the task")
		if isSecondLook && strings.Contains(string(r.Body), `"name":"Bash"`) {
			t.Fatal("the second look was given a shell")
		}
	}
}
