// Package projecttest opens a project in a scratch repository, for fast tests that need only git.
package projecttest

import (
	"path/filepath"
	"testing"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/testkit/gittest"
	"autobuild/internal/workspace"
)

// New commits files on main, and opens the project in auto-merge mode with these KEY=VALUE settings.
// It gives the test a HOME of its own, so the test cannot be parallel.
func New(t *testing.T, files map[string]string, settings ...string) *workspace.Project {
	t.Helper()
	t.Setenv("AUTOBUILD_SANDBOX", "")
	repo := gittest.New(t)
	const defaults = "integration: auto-merge\nsandbox: none\n"
	gittest.Must(t, workspace.WriteFile(filepath.Join(repo.Dir, config.Path), []byte(defaults)))
	for name, content := range files {
		gittest.Must(t, workspace.WriteFile(filepath.Join(repo.Dir, name), []byte(content)))
	}
	gittest.Run(t, repo, "add", "--all")
	gittest.Run(t, repo, "commit", "--quiet", "--message=Start")
	p, err := workspace.Open(t.Context(), repo.Dir, settings)
	gittest.Must(t, err)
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
	gittest.Must(t, err)
	_, err = p.Update(task, kind, func(r *store.Record) error {
		r.Base = p.Config.BaseBranch
		r.Hash = base.Task(task).Hash
		change(r)
		return nil
	})
	gittest.Must(t, err)
}
