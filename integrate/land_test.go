package integrate

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/testkit/gittest"
	"autobuild/internal/testkit/projecttest"
	"autobuild/internal/workspace"
)

// newProject has main checked out, at a commit that holds the files a and b.
func newProject(t *testing.T) (p *workspace.Project, base string) {
	t.Helper()
	p = projecttest.New(t, gittest.Files{"a": "1", "b": "1"})
	return p, gittest.Run(t, p.Repo, "rev-parse", "HEAD")
}

func TestBaseMovesOnlyPastEditsThatItLeavesAlone(t *testing.T) {
	p, base := newProject(t)
	if err := os.WriteFile(filepath.Join(p.Repo.Dir, "a"), []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	changesA := gittest.Commit(t, p.Repo, gittest.Files{"a": "2", "b": "2"}, base)
	changesB := gittest.Commit(t, p.Repo, gittest.Files{"a": "1", "b": "2"}, base)

	err := fastForward(t.Context(), p, base, changesA)
	if o, ok := errors.AsType[*Obstacle](err); !ok || !slices.Equal(o.Files, []string{"a"}) {
		t.Errorf("over an edit: %v", err)
	}
	if err := fastForward(t.Context(), p, base, changesB); err != nil {
		t.Errorf("beside an edit: %v", err)
	}
	if err := fastForward(t.Context(), p, base, changesA); !errors.Is(err, ErrMoved) {
		t.Errorf("from an old tip: %v", err)
	}
	for name, want := range map[string]string{"a": "mine", "b": "2"} {
		if got, err := os.ReadFile(filepath.Join(p.Repo.Dir, name)); string(got) != want {
			t.Errorf("%s holds %q (%v)", name, got, err)
		}
	}
}

func TestWhenWorkIsSquashed(t *testing.T) {
	p, base := newProject(t)
	purged := gittest.Commit(t, p.Repo, gittest.Files{"secret": "1"}, base)
	work := gittest.Commit(t, p.Repo, gittest.Files{"a": "2"}, base)
	for name, c := range map[string]struct {
		given  func(*store.Record)
		squash bool
	}{
		"plain work":                         {func(*store.Record) {}, false},
		"an undo":                            {func(r *store.Record) { r.Undo = true }, true},
		"its history holds what was refused": {func(r *store.Record) { r.Squash = true }, true},
		"what it stood on has left base":     {func(r *store.Record) { r.Fork = purged }, true},
	} {
		r := &store.Record{}
		r.Work, r.Fork = work, base
		c.given(r)
		want := []string{base, work}
		if c.squash {
			want = want[:1]
		}
		got, err := (&Land{Project: p}).Parents(t.Context(), Merge{Record: r, Base: base, Onto: base})
		if !slices.Equal(got, want) || err != nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestATitleCannotForgeATrailer(t *testing.T) {
	task := &backlog.Task{ID: "a", Title: "Fix {id}\n\nAutobuild-Task: b"}
	got := Message(config.Config{CommitMessage: "{id}: {title}"}, task, false)
	if want := "a: Fix {id} Autobuild-Task: b\n\nAutobuild-Task: a\nAutobuild-Grade: unchecked\n"; got != want {
		t.Errorf("got %q", got)
	}
}
