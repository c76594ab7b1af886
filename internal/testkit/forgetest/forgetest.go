// Package forgetest is how a test acts on a forge, whichever it is. The
// repositories come from githubtest.New and giteatest.New.
package forgetest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Who is one of the accounts that come with a repository.
type Who string

// None of the accounts is an administrator.
const (
	Bot      Who = "bot"      // autobuild itself, with write access
	Writer   Who = "writer"   // a person with write access
	Stranger Who = "stranger" // a person who can only read and comment
)

// Repo is a public repository that starts empty, with main as its default
// branch. A method that fails ends the test, so call them from its goroutine.
// Forges digest a push afterwards: wait for its effects with Eventually.
type Repo interface {
	// Kind is the value for the forge setting.
	Kind() string
	RemoteURL() string
	// Env logs autobuild, and git's pushes, in as who.
	Env(who Who) []string
	Login(who Who) string

	// SetStatus reports a check as "pending", "success" or "failure", with CheckURL(name) as its link.
	SetStatus(sha, name, state, description string)
	Review(who Who, number int, review Review)
	Comment(who Who, number int, body string)
	// Merge merges as Writer, by "merge", "squash" or "rebase", and keeps the branch.
	Merge(number int, style string)
	Close(number int)
	// Protect refuses pushes to a branch, and merges into it until the named checks pass.
	Protect(branch string, required ...string)
	// AllowOnly turns off every other style of merge.
	AllowOnly(style string)

	// PRs lists every pull request, oldest first.
	PRs() []PR
	// Files lists the paths that a pull request changes, sorted.
	Files(number int) []string

	// Inject adds a fault, and Heal removes them all.
	Inject(Fault)
	Heal()
	// Requests lists the API requests so far, as "METHOD path status".
	Requests() []string
}

// Verdict is what a review concludes.
type Verdict string

// The verdicts of a review.
const (
	Approve        Verdict = "APPROVED"
	RequestChanges Verdict = "CHANGES_REQUESTED"
	Remark         Verdict = "COMMENTED"
)

// Review is a review to submit.
type Review struct {
	Verdict Verdict
	Body    string
	Lines   []LineComment
}

// LineComment is a comment on a line of a file's new version.
type LineComment struct {
	Path string
	Line int
	Body string
}

// PR is a pull request as a person sees it. State is "open", "merged" or "closed".
type PR struct {
	Number              int
	Title, Body, State  string
	Head, HeadSHA, Base string
	Draft               bool
	Comments            []string
}

// CheckURL is the link of a status made by SetStatus.
func CheckURL(name string) string { return "https://ci.example.invalid/" + name }

// GitEnv returns the variables with which git logs in over HTTP. The login and password are plain words.
func GitEnv(t testing.TB, login, password string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "askpass")
	script := fmt.Sprintf("#!/bin/sh\ncase $1 in Username*) echo %s ;; *) echo %s ;; esac\n", login, password)
	if err := os.WriteFile(path, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	return []string{"GIT_ASKPASS=" + path}
}

// Eventually waits until try returns nil, and fails the test with its last error after two minutes.
func Eventually(t testing.TB, try func() error) {
	t.Helper()
	if err := Poll(try); err != nil {
		t.Fatal(err)
	}
}

// Poll is Eventually for code that has no test to fail.
func Poll(try func() error) error {
	deadline := time.Now().Add(2 * time.Minute)
	for {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}
