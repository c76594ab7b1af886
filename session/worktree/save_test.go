package worktree

import (
	"fmt"
	"io"
	"slices"
	"testing"

	"autobuild/internal/git"
	"autobuild/internal/proc"
)

// startSession checks out a first commit, runs setup, and then runs script as an agent would.
func startSession(t *testing.T, setup, script string) (*Slot, Session) {
	t.Helper()
	if testing.Short() {
		t.Skip("it starts git many times")
	}
	pool := newPool(t)
	if setup != "" {
		pool.config.Setup = []string{setup}
	}
	repo := pool.store.Repo
	edits := map[string]git.Entry{}
	for name, content := range map[string]string{"main.go": "package main\n", ".gitignore": "/lib/\n/dist/\n"} {
		edits[name] = git.Entry{Mode: git.ModeFile, ID: must(repo.Write("blob", []byte(content)))}
	}
	start := must(repo.WriteCommit(git.Commit{Tree: must(repo.Edit("", edits)), Message: "Start\n"}))

	slot := must(pool.Take(ForSession, proc.NewOwner()))
	t.Cleanup(slot.Release)
	if err := slot.Checkout(t.Context(), start, "task"); err != nil {
		t.Fatal(err)
	}
	if failure := must(slot.Prepare(t.Context(), io.Discard)); failure != nil {
		t.Fatal(failure.Output)
	}
	if failure := must(slot.Run(t.Context(), []string{"set -e; " + script}, io.Discard)); failure != nil {
		t.Fatal(failure.Output)
	}
	return slot, Session{Since: start, Branch: "task", Message: "Leftovers\n"}
}

func TestWhatASessionSaves(t *testing.T) {
	const commit = "; git add --all --force; git commit -qm Work"
	for name, tt := range map[string]struct {
		setup, script   string
		trust           Trust
		work, leftovers []string
		leftOut         []string
	}{
		"nothing": {script: "true"},
		"a commit and a loose file": {
			script:    "echo a >a" + commit + "; echo b >b",
			work:      []string{"a", "b"},
			leftovers: []string{"b"},
		},
		"what setup made, though committed": {
			setup:  "echo x >made",
			script: "echo a >a" + commit,
			work:   []string{"a"},
		},
		"an edit to what setup made": {
			setup:   "echo x >made.go",
			script:  "echo more >>made.go",
			leftOut: []string{"its changes to made.go, which setup made; needed: false"},
		},
		"ignored source and output": {
			script:  "mkdir lib dist; echo a >lib/a.go; echo b >dist/b.js; echo c >lib/secret.go",
			leftOut: []string{"lib/a.go, which git ignores; needed: true"},
		},
		"an ignored file that was staged": {
			script:    "mkdir lib; echo a >lib/a.go; git add --force lib",
			work:      []string{"lib/a.go"},
			leftovers: []string{"lib/a.go"},
		},
		"a stash and a side branch": {
			script:  "echo b >>main.go; git stash -q; git switch -qc side; echo a >a" + commit + "; git switch -q task",
			leftOut: []string{"a stash; needed: true", "commits on the branch side; needed: false"},
		},
		"a blank file after a crash": {
			script:    "echo a >a; : >blank; : >.gitkeep",
			trust:     TrustNotBlank,
			work:      []string{".gitkeep", "a"},
			leftovers: []string{".gitkeep", "a"},
			leftOut:   []string{"uncommitted changes to blank, which a crash may have damaged; needed: true"},
		},
		"a nested repository": {
			script:    "git init -q sub; echo a >sub/a",
			work:      []string{"sub/a"},
			leftovers: []string{"sub/a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			slot, session := startSession(t, tt.setup, tt.script)
			session.Trust = tt.trust
			saved := must(slot.Save(t.Context(), session))

			work := git.Paths(must(slot.repo().Diff(session.Since, saved.Work)))
			if !slices.Equal(work, tt.work) {
				t.Errorf("the work changes %q, want %q", work, tt.work)
			}
			if !slices.Equal(saved.Leftovers, tt.leftovers) {
				t.Errorf("the leftovers are %q, want %q", saved.Leftovers, tt.leftovers)
			}
			var leftOut []string
			for _, l := range saved.LeftOut {
				leftOut = append(leftOut, fmt.Sprintf("%s; needed: %v", l.What, l.Needed))
			}
			if !slices.Equal(leftOut, tt.leftOut) {
				t.Errorf("left out %q, want %q", leftOut, tt.leftOut)
			}
		})
	}
}

func TestPeekSeesCommittedAndLooseFiles(t *testing.T) {
	slot, session := startSession(t, "", "echo a >a; git add a; git commit -qm Work; echo b >b")
	saved := must(slot.Peek(t.Context(), session))
	work := git.Paths(must(slot.repo().Diff(session.Since, saved.Work)))
	if !slices.Equal(work, []string{"a", "b"}) || !slices.Equal(saved.Leftovers, []string{"b"}) {
		t.Errorf("the work changes %q, with the leftovers %q", work, saved.Leftovers)
	}
}
