package reaper

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/testkit/gittest"
	"autobuild/session/worktree"
)

type files = gittest.Files

// gateCase is a change from one set of files to another, and what the gates make of it.
type gateCase struct {
	before, after files
	given         func(*Work) // changes the task, the record or the settings
	want          store.Cause // "" if it passes
}

const markers = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"

func mayChange(pattern string) func(*Work) {
	return func(w *Work) { w.Task.MayChange = []string{pattern} }
}

func undo(w *Work) { w.Record.Undo = true }

func manyFiles(n int) files {
	all := files{}
	for i := range n {
		all[fmt.Sprintf("vendor/%d", i)] = ""
	}
	return all
}

var gateCases = map[string]gateCase{
	"plain work": {after: files{"a.go": "1"}},
	"no change":  {before: files{"a.go": "1"}, after: files{"a.go": "1"}, want: store.NoDiff},

	"as many files as may be added": {after: manyFiles(500)},
	"one more":                      {after: manyFiles(501), want: store.TooLarge},
	"files that the task asks for":  {after: manyFiles(501), given: mayChange("vendor/**")},
	"files that a person approved": {
		after: manyFiles(501),
		given: func(w *Work) { w.Record.Approved = []string{SizeApproval(w.Record)} },
	},

	"conflict markers":        {after: files{"a.go": markers}, want: store.Markers},
	"markers that were there": {before: files{"a.md": markers}, after: files{"a.md": markers + "more\n"}},
	"markers in a binary":     {after: files{"a.bin": markers + "\x00"}},

	"a link within the repository": {after: files{"a/link": "-> ../b"}},
	"a link to a system file":      {after: files{"link": "-> /usr/bin/env"}},
	"a link to another worktree":   {after: files{"link": "-> ../autobuild-1/node_modules"}, want: store.ChecksFailed},

	"the settings":         {after: files{config.Path: "checks: []"}, want: store.Protected},
	"with the task's word": {after: files{config.Path: "checks: []"}, given: mayChange(config.Path)},
	"in an undo":           {after: files{config.Path: "checks: []"}, given: undo},
}

// workOf is what a gate is shown of a change.
func workOf(t *testing.T, repo *git.Repo, before, after files) Work {
	t.Helper()
	w := Work{Task: &backlog.Task{ID: "a"}, Record: &store.Record{}, Config: config.Default(), Repo: repo}
	w.Record.Fork = gittest.Commit(t, repo, before)
	w.Record.Work = gittest.Commit(t, repo, after, w.Record.Fork)
	changes, diffErr := repo.Diff(w.Record.Fork, w.Record.Work)
	pool, poolErr := worktree.NewPool(store.Store{Repo: repo}, w.Config)
	if err := errors.Join(diffErr, poolErr); err != nil {
		t.Fatal(err)
	}
	w.Changes, w.Pool = changes, pool
	w.Onto, w.Tree = w.Record.Fork, w.Record.Work
	return w
}

// stoppedFor is the cause for which the candidate gates stop work, or "".
func stoppedFor(t *testing.T, w Work) store.Cause {
	t.Helper()
	f, err := Inspect(t.Context(), CandidateGates(), w)
	if err != nil {
		t.Fatal(err)
	}
	if f == nil {
		return ""
	}
	return f.Cause
}

func TestCandidateGates(t *testing.T) {
	repo := gittest.New(t)
	for name, c := range gateCases {
		w := workOf(t, repo, c.before, c.after)
		if c.given != nil {
			c.given(&w)
		}
		if got := stoppedFor(t, w); got != c.want {
			t.Errorf("%s: stopped for %q, want %q", name, got, c.want)
		}
	}
}

func TestAnApprovalCoversOneVersionOfAPath(t *testing.T) {
	repo := gittest.New(t)
	seen := workOf(t, repo, nil, files{config.Path: "max_parallel: 2"})
	later := workOf(t, repo, nil, files{config.Path: "checks: []"})
	approval := []string{Approval(config.Path, seen.Changes[0].New)}
	seen.Record.Approved, later.Record.Approved = approval, approval
	if got := stoppedFor(t, seen); got != "" {
		t.Errorf("what was approved is stopped for %s", got)
	}
	if got := stoppedFor(t, later); got != store.Protected {
		t.Errorf("a later version is stopped for %q", got)
	}
}

// fixedGate always gives the same answer.
type fixedGate struct {
	name    string
	finding *Finding
	err     error
}

func (g fixedGate) Name() string                                    { return g.name }
func (g fixedGate) Inspect(context.Context, Work) (*Finding, error) { return g.finding, g.err }

func TestTheFirstFindingWinsAndAnErrorPassesNothing(t *testing.T) {
	first, broken := Find(store.NoDiff, "first"), errors.New("broken")
	w := Work{Task: &backlog.Task{ID: "a"}}
	gates := []Gate{fixedGate{}, fixedGate{finding: first}, fixedGate{name: "scan", err: broken}}
	if f, err := Inspect(t.Context(), gates, w); f != first || err != nil {
		t.Errorf("got %v, %v", f, err)
	}
	_, err := Inspect(t.Context(), gates[2:], w)
	if !errors.Is(err, broken) || err.Error() != "the scan could not look at a: broken" {
		t.Errorf("got %v", err)
	}
}
