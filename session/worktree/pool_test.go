package worktree

import (
	"os"
	"path/filepath"
	"testing"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/testkit/gittest"
)

// must returns v. An error ends the test, by a panic.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

// newPool makes a repository with no commit, for a user with an empty HOME.
func newPool(t *testing.T) *Pool {
	t.Helper()
	c := config.Default()
	c.Sandbox = config.NoSandbox
	return must(NewPool(store.Store{Repo: gittest.New(t)}, c))
}

// poolAt is a pool that has only paths, with nothing on disk.
func poolAt(checkout, dir string) *Pool {
	repo := &git.Repo{Checkout: git.Checkout{Dir: checkout}}
	return &Pool{store: store.Store{Repo: repo}, dir: dir}
}

func TestSessionsAndChecksNeverShareASlot(t *testing.T) {
	pool := newPool(t)
	take := func(use Use, want int) *Slot {
		t.Helper()
		slot := must(pool.Take(use, proc.NewOwner()))
		if slot.N != want {
			t.Errorf("got slot %d, want %d", slot.N, want)
		}
		return slot
	}
	first := take(ForSession, 0)
	defer take(ForSession, 2).Release()
	defer take(ForCheck, 1).Release()
	first.Release()
	defer take(ForCheck, 3).Release()

	unsaved := take(ForSession, 0)
	if err := unsaved.MarkUnsaved(); err != nil {
		t.Fatal(err)
	}
	unsaved.Abandon()
	take(ForSession, 4).Release()
}

func TestLinksThatWorkOnlyOnThisMachine(t *testing.T) {
	t.Parallel()
	pool := poolAt("/src/app", "/state/pool")
	for _, tt := range []struct {
		name, target string
		want         bool
	}{
		{"link", "/src/app", true},
		{"link", "/src/app/lib/", true},
		{"link", "/src/other/../app/lib", true},
		{"link", "/state/pool/autobuild-12/lib", true},
		{"a/link", "../../autobuild-0/lib", true},
		{"link", "../../../src/app/lib", true},
		{"a/link", "../lib", false},
		{"link", "../sibling", false},
		{"link", "/src/application", false},
		{"link", "/src/app2/lib", false},
		{"link", "/state/pool/autobuild-0.home", false},
		{"link", "/usr/bin/env", false},
	} {
		got := pool.LinksToLocalCheckout(tt.name, tt.target)
		if got != tt.want {
			t.Errorf("%s -> %s: got %v", tt.name, tt.target, got)
		}
	}
}
