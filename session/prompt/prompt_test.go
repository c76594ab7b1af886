package prompt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// project makes a checkout with its own task prompt.
func project(t *testing.T, taskPrompt string) string {
	t.Helper()
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, Dir), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, Dir, "task.md"), []byte(taskPrompt), 0o666); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestAProjectOverridesOneKindOnly(t *testing.T) {
	root := project(t, "{{line .Title}}\r\n{{join .Checks \"; \"}}")
	got, err := Render(root, "task", map[string]any{"Title": "two\nlines", "Checks": []string{"a", "b"}})
	if want := "two lines\na; b"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	other, err := Load(root, "judge")
	if err != nil || other.Path != "" || other.Text == "" {
		t.Errorf("got %+v, %v; want the built-in prompt", other, err)
	}
}

func TestABadPromptSaysWhatToDo(t *testing.T) {
	const path, fix = Dir + "/task.md", "; fix the file, or delete it to use the built-in prompt"
	for _, tc := range []struct{ text, want string }{
		{" \n", path + " is empty; write the prompt, or delete the file to use the built-in one"},
		{strings.Repeat("x", SizeLimit+1), path + ": a prompt must be a file of at most 256 KiB"},
		{"\n{{nothing}}", path + `:2: function "nothing" not defined` + fix},
	} {
		_, err := Render(project(t, tc.text), "task", nil)
		if err == nil || err.Error() != tc.want {
			t.Errorf("got %v, want %s", err, tc.want)
		}
	}
}

func TestAnUnknownKindListsTheKnown(t *testing.T) {
	const want = `no kind of session is called "x"; ` +
		"the kinds are classify, groom, inquiry, judge, planner, review, second-look, task, tune, validate, verifier"
	if _, err := BuiltIn("x"); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestFence(t *testing.T) {
	for s, want := range map[string]string{
		"a\n\n":     "```\na\n```",
		"a\n```\nb": "``````\na\n```\nb\n``````",
	} {
		if got := Fence(s); got != want {
			t.Errorf("Fence(%q) = %q, want %q", s, got, want)
		}
	}
}

func TestThawedDataFillsInAPromptAsTheOriginalDid(t *testing.T) {
	type Task struct {
		Title string `json:"renamed"`
	}
	data := struct {
		*Task
		Attempt int
		Checks  []string
		Others  []Task
	}{Task: &Task{"Fix"}, Attempt: 2, Checks: []string{"a", "b"}, Others: []Task{{"Next"}}}
	thawed, err := Thaw(Freeze(data))
	if err != nil {
		t.Fatal(err)
	}
	p := Prompt{Text: `{{.Title}} {{if gt .Attempt 1}}again{{end}} {{join .Checks ","}} {{(index .Others 0).Title}}`}
	for _, from := range []any{data, thawed} {
		if got, err := p.Render(from); got != "Fix again a,b Next" || err != nil {
			t.Errorf("from %T: got %q, %v", from, got, err)
		}
	}
}
