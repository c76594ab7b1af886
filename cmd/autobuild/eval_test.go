package main

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/eval"
	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/world"
)

// scores marks a session down on its evidence, unless it is sound.
func scores(sound bool) object {
	doubt := object{"item": "evidence", "score": 0, "failure": "unchecked-claim", "evidence": "it read nothing"}
	if sound {
		doubt = object{"item": "evidence", "score": 2, "evidence": "it read the file"}
	}
	return object{"scores": []object{
		{"item": "contract", "score": 2, "evidence": "e"},
		doubt,
		{"item": "scope", "score": 2, "evidence": "e"},
	}}
}

// TestRealClaudeJudgesAndTunes has a verifier that accepts work unread, until its prompt is changed.
func TestRealClaudeJudgesAndTunes(t *testing.T) {
	const (
		work         = `echo sum >add.sh; git add -A; git commit -qm Add; ` + world.WriteComplete
		betterPrompt = `Open each file of {{.Task.ID}}: {{join .Criteria " "}} {{join .Checks " "}}`
	)
	transcript := regexp.MustCompile(`/\S+/transcript\.txt`)
	read := func(path string) modelapi.Step { return modelapi.Step{Tool: "Read", Input: object{"file_path": path}} }
	w, api := withModel(t, func(r modelapi.Request) modelapi.Step {
		unread := object{"faults": []any{}, "criteria": []object{{"number": 1, "met": true, "evidence": "trust me"}}}
		steps := []modelapi.Step{structured(unread)}
		switch {
		case strings.Contains(r.Prompt, "the judge of another session"):
			readTheWork := strings.Contains(r.LastResult, "sum")
			steps = []modelapi.Step{read(transcript.FindString(r.Prompt)), structured(scores(readTheWork))}
		case strings.Contains(r.Prompt, "Propose one change"):
			steps = []modelapi.Step{structured(object{"reason": "Make it read.", "template": betterPrompt})}
		case strings.HasPrefix(r.Prompt, "Open each file of add: 1. The work does all"):
			steps = append([]modelapi.Step{read("add.sh")}, steps...)
		case !strings.Contains(r.Prompt, "the verifier of the task"):
			steps = []modelapi.Step{{Shell: work}}
		}
		return modelapi.Steps(append(steps, modelapi.Step{Text: "Done."})...)(r)
	}, "claude")
	w.Config("verifier: true")
	w.Write("tasks/add.md", "# Add\n")
	w.Commit()
	w.Run(0, "run")

	var j eval.Judgement
	w.JSON(&j, "judge", "--kind", "verifier")
	if len(j.Groups) != 1 || j.Groups[0].Failure != "unchecked-claim" || j.Cost.CostUSD == 0 {
		t.Fatalf("%+v", j)
	}
	var tuned eval.Tuning
	w.JSON(&tuned, "tune", "verifier")
	if tuned.Better != 1 || tuned.Cost.Sessions != 5 || tuned.Cost.CostUSD <= j.Cost.CostUSD {
		t.Fatalf("%+v", tuned)
	}
	pair := tuned.Cases[0]
	if pair.Before.Total() != 4 || pair.After.Total() != 6 || w.Git("status", "--porcelain") != "" {
		t.Errorf("before: %+v\nafter: %+v\n%s", pair.Before, pair.After, w.Git("status"))
	}
	for _, r := range api.Requests() {
		if !strings.Contains(r.Prompt, "Work only on the task") && strings.Contains(string(r.Body), `"name":"Bash"`) {
			t.Fatalf("this session could run commands:\n%s", r.Prompt)
		}
	}
}

func TestEachSessionOfADoIsReplayedAsItWasTold(t *testing.T) {
	d := newDoWorld(t)
	d.on("classify", replies(large("store", "api")))
	d.on("area1", replies(planned(writes("store"))))
	const needsRepair = "[ -e broken ] && rm broken || write broken"
	d.on("area2", replies(planned(proposal("api", needsRepair+"; cp store api", "store"))))
	d.Write("../judge.sh", replies(scores(true)))
	d.Run(0, "do", "--id", "x", "--no-push", "Build it")
	d.Run(0, "do", "--id", "y", "--no-push", "--no-plan", "More\n\n$ write more")
	sessions := d.Repo + "/.autobuild/sessions/"
	ofLongerID := sessions + "y-z-classify-1"
	d.Must(os.CopyFS(ofLongerID, os.DirFS(sessions+"x-classify-1")))
	out := d.Run(0, "judge", "--dry-run", "--run", "y")
	d.Must(os.RemoveAll(ofLongerID))
	if strings.Contains(out, "\nx-") || !strings.Contains(out, "0 of 3 sessions") {
		t.Fatal(out)
	}

	// Only folders differ between what a session was told and what its replay is.
	folders := regexp.MustCompile(`/(sessions/[^/\n]+|autobuild-\d+)`)
	told := func(c *eval.Case) string {
		prompt, err := os.ReadFile(c.Dir + "/prompt.md")
		d.Must(err)
		return folders.ReplaceAllString(string(prompt), "")
	}
	for _, kind := range []string{"classify", "planner", "task", "verifier", "validate"} {
		d.Write("../new.md", "New.\n"+d.Run(0, "config", "prompt", kind))
		var tuned eval.Tuning
		d.JSON(&tuned, "tune", kind, "--prompt", "../new.md", "--cases", "2", "--limit", "2")
		if len(tuned.Cases) == 0 {
			t.Fatalf("%s: %+v", kind, tuned)
		}
		for _, c := range tuned.Cases {
			want := told(c.Captured)
			before, after := told(c.Before), told(c.After)
			if before != want || after != "New.\n"+want {
				t.Errorf("%s was told:\n%s\nbefore:\n%s\nafter:\n%s", c.Captured.Session, want, before, after)
			} else if kind == "task" && c.After.Outcome != "passed" {
				t.Errorf("%+v", c.After)
			}
		}
	}
}

func TestJudgeAndTuneEndTheirSessionsAndKeepTheirScores(t *testing.T) {
	d := newDoWorld(t, "max_parallel: 1")
	d.Task("a", `[ $N = 1 ] || { echo $$ >"$WORLD/pid"; mark replaying; await never; }; write a`)
	d.Task("b", "write b", "depends_on: [a]")
	d.Commit()
	d.Run(0, "run")
	d.Write("../judge.sh", `[ $ID$N != a-11 ] || { mark judging; await never; }
[ $ID$N != a-12 ] || { `+world.EndLoggedOut+`; }
`+replies(scores(true)))
	interrupt := func(mark string, args ...string) string {
		c := d.Start(args...)
		d.Await(mark, func() bool { return d.Marked(mark) })
		c.Signal(syscall.SIGINT)
		return c.Exits(130)
	}
	d.has(interrupt("judging", "judge"), "1 of 2 sessions scored", "$0.25", "it was interrupted")
	d.has(d.Run(3, "judge"), "It ended early: Invalid API key")
	d.has(d.Run(0, "judge"), "2 of 2 sessions scored", "Cost: 1 session")

	d.Write("../new.md", "New.")
	d.has(interrupt("replaying", "tune", "task", "--prompt", "../new.md"), "1 the same", "it was interrupted")
	_, err := os.Stat("/proc/" + strings.TrimSpace(d.Read("../pid")))
	if err == nil || strings.Contains(d.Git("worktree", "list"), "\n") {
		t.Errorf("the replay's agent or its worktree is left:\n%s", d.Git("worktree", "list"))
	}
}
