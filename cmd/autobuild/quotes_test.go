package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"autobuild/examples"
	"autobuild/internal/proc"
	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

// patchingModel does a task of the example as the prompt tells it to, with the example's prepared patches.
func patchingModel(r modelapi.Request) modelapi.Step {
	task := regexp.MustCompile(`Work only on the task (task-\d+)`).FindStringSubmatch(r.Prompt)
	result := regexp.MustCompile(`Write your result to: (.*)`).FindStringSubmatch(r.Prompt)
	switch {
	case task == nil || result == nil || r.Turn > 1:
		return modelapi.Step{Text: "Finished."}
	case r.Turn == 1:
		const content = `{"status": "COMPLETE", "summary": "Applied the patch."}`
		return modelapi.Step{Tool: "Write", Input: map[string]any{"file_path": result[1], "content": content}}
	case strings.Contains(r.Prompt, "Read the evidence first"):
		task[1] += ".repair"
	}
	const applyPatch = "git apply .replay/%s.patch && git add -A && git commit -qm %[1]s"
	return modelapi.Step{Shell: fmt.Sprintf(applyPatch, task[1])}
}

func TestClaudeCodeMergesTheExample(t *testing.T) {
	t.Parallel()
	claude := tools.Path(t, "claude")
	api := modelapi.Start(patchingModel)
	defer api.Close()
	w := world.New(t)
	env, err := api.Env(w.Root + "/home")
	w.Must(err)
	w.Env = slices.Concat(w.Env, env, world.GoEnv())
	w.Must(os.RemoveAll(w.Repo + "/.autobuild"))
	w.Must(os.CopyFS(w.Repo, examples.QuotesAPI()))
	w.Commit()

	out := w.Run(0, "run", "--set", "claude_cmd="+claude, "--set", "sandbox=none")
	if !strings.Contains(out, "6 tasks landed on main (8 sessions") {
		t.Errorf("want six landings and two repairs:\n%s", out)
	}
	for id, row := range w.Tasks() {
		if row.CostUSD <= 0 {
			t.Errorf("%s has no cost", id)
		}
	}
	files, _ := filepath.Glob(w.Repo + "/tasks/*.md")
	for _, file := range files {
		if !strings.Contains(w.Read("tasks/"+filepath.Base(file)), "\nstatus: done\n") {
			t.Errorf("%s does not say done", file)
		}
	}
	if dirty := w.Git("status", "--porcelain"); dirty != "" || len(files) != 6 {
		t.Errorf("want a clean checkout with 6 tasks, got %d and:\n%s", len(files), dirty)
	}
	w.Must(proc.Run(t.Context(), w.Cmd("sh", "-c", "go build -o /dev/null ./... && go test ./... >&2")))
}

// TestLive has the developer's own Claude Code, with their login, do one small task, and then one small request.
// It spends up to three dollars.
func TestLive(t *testing.T) {
	if os.Getenv("AUTOBUILD_LIVE") != "1" || os.Getenv("CI") != "" {
		t.Skip("spends tokens: set AUTOBUILD_LIVE=1, outside CI")
	}
	w := world.New(t)
	w.Env = append(os.Environ(),
		"GIT_CONFIG_GLOBAL="+w.Root+"/home/.gitconfig", "XDG_STATE_HOME="+w.Root+"/state", w.Owner.Env())
	w.Config(
		"model: haiku",
		"run_budget_usd: 1",
		"plan_budget_usd: 1",
		"task_timeout_seconds: 150",
		"timeout_max_retries: 0",
		"dangerously_bypass_permissions: false",
	)
	const task = "---\nchecks: [grep -qx hello hello.txt]\n---\n# Add hello.txt\n\nIt holds the one line `hello`.\n"
	w.Write("tasks/greet.md", task)
	w.Commit()
	t.Log(w.Run(0, "run"))
	if row := w.Tasks()["greet"]; row.State != "done" || row.CostUSD <= 0 || w.Read("hello.txt") == "" {
		t.Errorf("want it done, with a cost: %+v", row)
	}
	const prompt = "Add bye.txt, which holds the one line `bye`. Change nothing else."
	t.Log(w.Run(0, "do", "--id", "live", "--no-push", prompt))
	got := w.Git("diff", "--name-only", "main", "autobuild-do/live")
	if got != "bye.txt" || w.Git("show", "autobuild-do/live:bye.txt") != "bye" {
		t.Errorf("the result changes %q", got)
	}
}
