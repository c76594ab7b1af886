// Package gittest makes small git repositories for fast tests.
package gittest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autobuild/internal/git"
)

// New opens an empty repository on the branch main, for a user with an empty HOME.
// It sets the environment, so the test cannot be parallel.
func New(t *testing.T) *git.Repo {
	t.Helper()
	t.Setenv("HOME", tempDir(t))
	t.Setenv("XDG_STATE_HOME", "")
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		t.Setenv(who+"_NAME", "Test")
		t.Setenv(who+"_EMAIL", "test@example.invalid")
	}
	dir := tempDir(t)
	gitDir := filepath.Join(dir, ".git")
	repo := git.Open(git.Location{Root: dir, GitDir: gitDir, Common: gitDir})
	t.Cleanup(repo.Close)
	Run(t, repo, "init", "--quiet", "--template=", "--initial-branch=main")
	return repo
}

// tempDir has no link in its path, as git's own paths have none.
func tempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	return dir
}

// Run runs a git command in the checkout, and returns its output.
func Run(t *testing.T, repo *git.Repo, args ...string) string {
	t.Helper()
	out, err := repo.Run(t.Context(), args...)
	Must(t, err)
	return out
}

// Files are contents by path. A content of the form "-> target" is a symbolic link.
type Files map[string]string

// Commit stores a commit of exactly these files. It moves no branch.
func Commit(t *testing.T, repo *git.Repo, files Files, parents ...string) string {
	t.Helper()
	entries := map[string]git.Entry{}
	blobs := map[string]string{} // by content, since each write waits for the disk
	for name, content := range files {
		entry := git.Entry{Mode: git.ModeFile}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			entry.Mode, content = git.ModeLink, target
		}
		if blobs[content] == "" {
			id, err := repo.Write("blob", []byte(content))
			Must(t, err)
			blobs[content] = id
		}
		entry.ID = blobs[content]
		entries[name] = entry
	}
	tree, err := repo.Edit("", entries)
	Must(t, err)
	commit, err := repo.WriteCommit(git.Commit{Tree: tree, Parents: parents, Message: "Change\n"})
	Must(t, err)
	return commit
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
