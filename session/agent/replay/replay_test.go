package replay

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"autobuild/examples"
	"autobuild/internal/proc"
)

// The first patches of these need a repair.
const buggy, cheating = "task-005", "task-006"

type task struct {
	ID        string
	DependsOn []string `yaml:"depends_on"`
	Checks    []string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func shell(t *testing.T, script string) (string, error) {
	out, err := proc.Output(t.Context(), proc.Cmd{Argv: []string{"sh", "-ec", "exec 2>&1; " + script}})
	return strings.TrimSpace(string(out)), err
}

func sh(t *testing.T, script string) string {
	t.Helper()
	out, err := shell(t, script)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

// enterExample makes a repository of the example, and changes to it.
func enterExample(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir()) // where git looks for the user's ignore file
	t.Setenv("GOWORK", "off")
	if err := os.CopyFS(".", examples.QuotesAPI()); err != nil {
		t.Fatal(err)
	}
	sh(t, "git init -q; git config user.name Test; git config user.email test@example.com")
	sh(t, "git add -A; git commit -qm start")
}

// session runs the agent, and returns its result and its stream.
func session(t *testing.T, id, wantStatus string) (result, string) {
	t.Helper()
	dir := t.TempDir()
	env := map[string]string{"AUTOBUILD_TASK_ID": id, "AUTOBUILD_SESSION_DIR": dir}
	var out strings.Builder
	if err := Run(t.Context(), func(name string) string { return env[name] }, &out); err != nil {
		t.Fatal(err)
	}
	var res result
	data := must(os.ReadFile(filepath.Join(dir, "result.json")))
	if err := json.Unmarshal(data, &res); err != nil || res.Status != wantStatus {
		t.Fatalf("%s: got %+v, %v; want %s", id, res, err, wantStatus)
	}
	if _, err := os.Stat(filepath.Join(dir, "plan.md")); err != nil && wantStatus == "COMPLETE" {
		t.Error(err)
	}
	return res, out.String()
}

func exampleTasks(t *testing.T) (tasks []task) {
	t.Helper()
	for _, name := range must(fs.Glob(examples.QuotesAPI(), "tasks/*.md")) {
		front, _, _ := bytes.Cut(must(fs.ReadFile(examples.QuotesAPI(), name)), []byte("\n---\n"))
		var parsed task
		if err := yaml.Unmarshal(front, &parsed); err != nil {
			t.Fatal(err)
		}
		tasks = append(tasks, parsed)
	}
	return tasks
}

// orders lists every way to finish the tasks that their dependencies allow.
func orders(tasks []task, done []string) (all [][]string) {
	if len(done) == len(tasks) {
		return [][]string{done}
	}
	pending := func(id string) bool { return !slices.Contains(done, id) }
	for _, next := range tasks {
		if pending(next.ID) && !slices.ContainsFunc(next.DependsOn, pending) {
			all = append(all, orders(tasks, append(slices.Clone(done), next.ID))...)
		}
	}
	return all
}

func TestEveryOrderBuildsTheSameWorkingService(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds and tests the example")
	}
	enterExample(t)
	tasks := exampleTasks(t)
	start := sh(t, "git rev-parse HEAD")
	all := orders(tasks, nil)
	if len(all) < 2 {
		t.Fatalf("no tasks can run side by side: %v", all)
	}
	trees := map[string]bool{}
	for i, order := range all {
		sh(t, "git reset -q --hard "+start)
		for _, id := range order {
			session(t, id, "COMPLETE")
			if id != buggy && id != cheating {
				continue
			}
			if i == 0 && id == buggy {
				out, err := shell(t, "go test ./internal/api")
				if err == nil || !strings.Contains(out, "FAIL: TestListPages") {
					t.Errorf("the tests miss the bug in %s:\n%s", id, out)
				}
			}
			session(t, id, "COMPLETE")
		}
		trees[sh(t, "git rev-parse HEAD^{tree}")] = true
	}
	if len(trees) != 1 {
		t.Errorf("%d orders gave %d different trees", len(all), len(trees))
	}
	sh(t, "go vet ./...; go test ./...")
	for _, task := range tasks {
		for _, check := range task.Checks {
			sh(t, check)
		}
	}
	if dirty := sh(t, "git status --porcelain"); dirty != "" {
		t.Errorf("left behind:\n%s", dirty)
	}
}

func TestRunningAgainIsSafe(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs eight sessions")
	}
	enterExample(t)
	sh(t, "git apply .replay/task-001.patch") // as if killed before the commit
	for _, id := range []string{"task-001", "task-001", "task-002", "task-003", "task-004", buggy, buggy, buggy} {
		if res, _ := session(t, id, "COMPLETE"); res.Commit != sh(t, "git rev-parse HEAD") {
			t.Errorf("%s reported commit %q, which is not HEAD", id, res.Commit)
		}
	}
	if got := sh(t, "git status --porcelain; git rev-list --count HEAD"); got != "7" {
		t.Errorf("got %q, want a clean tree and 7 commits: the start, five tasks and a repair", got)
	}
}

func TestBlocked(t *testing.T) {
	enterExample(t)
	for id, want := range map[string]string{"task-999": "no .replay/task-999.patch", "task-004": "does not apply"} {
		if res, _ := session(t, id, "BLOCKED"); !strings.Contains(res.Summary, want) {
			t.Errorf("%s: summary %q lacks %q", id, res.Summary, want)
		}
	}
	if dirty := sh(t, "git status --porcelain"); dirty != "" {
		t.Errorf("left behind:\n%s", dirty)
	}
}

func TestStream(t *testing.T) {
	enterExample(t)
	_, out := session(t, "task-001", "COMPLETE")
	var kinds []string
	for line := range strings.Lines(out) {
		var event struct {
			Type    string
			Message struct{ Content []struct{ Type string } }
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		for _, block := range event.Message.Content {
			event.Type += ":" + block.Type
		}
		kinds = append(kinds, event.Type)
	}
	want := "assistant:text " + strings.Repeat("assistant:tool_use user:tool_result ", 3) + "assistant:text result"
	if got := strings.Join(kinds, " "); got != want {
		t.Errorf("got events %s, want %s", got, want)
	}
	if !strings.Contains(out, "No model is involved") || !strings.Contains(out, `"total_cost_usd":0`) {
		t.Errorf("the stream does not say that no model and no money were used:\n%s", out)
	}
}

func TestRefusesOutsideASession(t *testing.T) {
	err := Run(t.Context(), func(string) string { return "" }, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "AUTOBUILD_TASK_ID") {
		t.Errorf("got %v", err)
	}
}

func TestWriteResult(t *testing.T) {
	dir := t.TempDir()
	for _, summary := range []string{"Replaced.", "Why."} {
		if err := writeResult(dir, result{Task: "a", Status: "BLOCKED", Summary: summary}); err != nil {
			t.Fatal(err)
		}
	}
	const want = "{\n  \"task\": \"a\",\n  \"status\": \"BLOCKED\",\n  \"summary\": \"Why.\"\n}\n"
	if got := must(os.ReadFile(filepath.Join(dir, "result.json"))); string(got) != want {
		t.Errorf("got %q", got)
	}
	if files := must(os.ReadDir(dir)); len(files) != 1 {
		t.Errorf("left behind: %v", files)
	}
}
