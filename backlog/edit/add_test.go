package edit

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autobuild/backlog"
	"autobuild/internal/workspace"
)

func TestRequestIsChecked(t *testing.T) {
	for want, r := range map[string]Request{
		"the title is empty;":      {Title: " \n"},
		`invalid priority "soon";`: {Title: "a", Priority: "soon"},
		"standard input, line 2:":  {Title: "a", Body: []byte("ok\ncaf\xe9")},
	} {
		_, _, err := r.parse()
		if !errors.As(err, &workspace.Refusal{}) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want the refusal %q", err, want)
		}
	}
	task, body, err := Request{Title: " Fix\nlogin ", Priority: "high", Body: []byte("\ufeffWhy")}.parse()
	if err != nil {
		t.Fatal(err)
	}
	if task.Title != "Fix login" || task.Priority != 1 || body != "Why" {
		t.Errorf("got %+v, %q", task, body)
	}
}

func TestDependenciesAreResolved(t *testing.T) {
	known := backlog.New([]*backlog.Task{{ID: "Login"}, {ID: "search"}})
	ids, err := dependencies(known, []string{" login", "", "search", "LOGIN"})
	if err != nil || !slices.Equal(ids, []string{"Login", "search"}) {
		t.Errorf("got %q, %v", ids, err)
	}
	_, err = dependencies(known, []string{"serch", "login", "Logn"})
	const want = `unknown dependency "serch"; the nearest id is search
unknown dependency "Logn"; the nearest id is Login`
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestCreateReplacesNothing(t *testing.T) {
	name := filepath.Join(t.TempDir(), "tasks", "a.md")
	if err := create(name, []byte("first")); err != nil {
		t.Fatal(err)
	}
	if err := create(name, []byte("second")); err == nil || err.Error() != "a.md is in the way; rename it" {
		t.Errorf("got %v", err)
	}
	if data, err := os.ReadFile(name); string(data) != "first" {
		t.Errorf("the file holds %q, %v", data, err)
	}
}
