package workspace

import (
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"autobuild/backlog"
	"autobuild/internal/config"
	"autobuild/internal/testkit/gittest"
)

// newProject opens an empty repository with these files, in which git reads none of this machine's settings.
func newProject(t *testing.T, files map[string]string) *Project {
	t.Helper()
	dir := gittest.New(t).Dir
	for name, content := range files {
		if err := WriteFile(filepath.Join(dir, name), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	p, err := OpenRepo(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func TestLintListsBadSettingsAndTasks(t *testing.T) {
	p := newProject(t, map[string]string{config.Path: "tasks_dir: work\npush: a; b\n", "work/a.md": ""})
	want := Lint{Version: 1, Tasks: 1, Errors: 3, Problems: []backlog.Problem{
		{Message: `--set: max_parallel cannot be "0"`, Fix: "use 1 or more"},
		{Path: config.Path, Line: 2, Message: `push cannot be "a; b"`, Fix: "use true or false"},
		{Path: "work/a.md", Line: 1, Message: "the file is empty", Fix: "describe the task in it, or delete it"},
	}}
	if got := p.Lint(t.Context(), []string{"max_parallel=0"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestLintListsWarnings(t *testing.T) {
	p := newProject(t, map[string]string{config.Path: "chekcs: a\n"})
	const (
		unknown  = `unknown key "chekcs" is ignored`
		noRemote = `there is no remote "origin" for pull requests, so checked work is left on branches`
	)
	want := Lint{Version: 1, Warnings: 2, Problems: []backlog.Problem{
		{Path: config.Path, Line: 1, Message: unknown, Fix: "the nearest is checks", Warning: true},
		{Message: noRemote, Warning: true},
	}}
	if got := p.Lint(t.Context(), nil); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
	printed := []string{config.Path + ":1: " + unknown + "; the nearest is checks", noRemote}
	if !slices.Equal(p.Warnings, printed) {
		t.Errorf("the printed warnings are %q", p.Warnings)
	}
}
