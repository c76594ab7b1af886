// Package projecttest opens a project in a scratch repository, for fast tests that need only git.
package projecttest

import (
	"os"
	"path/filepath"
	"testing"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
)

// New commits files on main, and opens the project in auto-merge mode with these KEY=VALUE settings.
// It gives the test a HOME of its own, so the test cannot be parallel.
func New(t *testing.T, files map[string]string, settings ...string) *workspace.Project {
	t.Helper()
	home := t.TempDir()
	for name, value := range map[string]string{
		"HOME":                home,
		"XDG_CONFIG_HOME":     home,
		"XDG_STATE_HOME":      home,
		"GIT_CONFIG_GLOBAL":   os.DevNull,
		"GIT_CONFIG_NOSYSTEM": "1",
		"AUTOBUILD_SANDBOX":   "",
	} {
		t.Setenv(name, value)
	}
	dir := t.TempDir()
	Must(t, workspace.WriteFile(filepath.Join(dir, config.Path), []byte("integration: auto-merge\n")))
	for name, content := range files {
		Must(t, workspace.WriteFile(filepath.Join(dir, name), []byte(content)))
	}
	const script = `git init -q --template= -b main && git add -A &&
		git -c user.name=Test -c user.email=test@example.com commit -q -m Start`
	cmd := proc.Cmd{Argv: []string{"sh", "-c", script}, Dir: dir, Env: git.CleanEnv(os.Environ())}
	Must(t, proc.Run(t.Context(), cmd))
	p, err := workspace.Open(t.Context(), dir, settings)
	Must(t, err)
	t.Cleanup(p.Close)
	return p
}

// Task is the text of a task file, with more lines for its front matter.
func Task(id string, fields ...string) string {
	text := "---\nid: " + id + "\n"
	for _, field := range fields {
		text += field + "\n"
	}
	return text + "---\n"
}

// Record appends a record for a committed task, as a run would.
func Record(t *testing.T, p *workspace.Project, task string, kind store.Kind, change func(*store.Record)) {
	t.Helper()
	base, err := p.Snapshot()
	Must(t, err)
	_, err = p.Update(task, kind, func(r *store.Record) error {
		r.Base = p.Config.BaseBranch
		r.Hash = base.Task(task).Hash
		change(r)
		return nil
	})
	Must(t, err)
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
