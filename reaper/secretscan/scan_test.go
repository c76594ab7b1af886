package secretscan

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autobuild/internal/git"
	"autobuild/internal/secret"
	"autobuild/internal/testkit/gittest"
)

type files = gittest.Files

// These are made up.
const (
	token = "Vq3" + "madeUp8Lw2Rz6Tn"
	dummy = "ghp_" + "Zq7Lw2Rz6Tn4Vb8Xc1Md5Kf9Hg3Js0PyAeUo"
)

func newRepo(t *testing.T) *git.Repo {
	secret.Learn([]string{"SCAN_TOKEN=" + token})
	return gittest.New(t)
}

// pathsIn lists where the history of tip has secrets of a class.
func pathsIn(t *testing.T, repo *git.Repo, base, tip string, class secret.Class) (paths []string) {
	t.Helper()
	found, err := New(repo, base).History(t.Context(), tip)
	gittest.Must(t, err)
	for _, f := range found {
		if f.Class == class {
			paths = append(paths, f.Path)
		}
	}
	slices.Sort(paths)
	return paths
}

func TestWhatBaseHoldsIsNoFinding(t *testing.T) {
	repo := newRepo(t)
	base := gittest.Commit(t, repo, files{"edited": dummy, "deep/odd: name": "\x00" + token})
	changed := files{"edited": dummy + "\n", "moved": token + " " + dummy, "new": dummy + "X"}
	work := gittest.Commit(t, repo, changed, base)
	if got := pathsIn(t, repo, base, work, secret.Shaped); !slices.Equal(got, []string{"new"}) {
		t.Errorf("found shapes in %q", got)
	}
	if clean, err := New(repo, base).Scrub(t.Context(), work); clean != work || err != nil {
		t.Errorf("the work became %s, %v", clean, err)
	}
}

// storeInLFS returns the pointer to some content.
func storeInLFS(t *testing.T, repo *git.Repo, content string) string {
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	path := repo.Path("lfs", "objects", id[:2], id[2:4], id)
	gittest.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	gittest.Must(t, os.WriteFile(path, []byte(content), 0o666))
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", id, len(content))
}

func TestEveryCommitIsReadAndScrubbed(t *testing.T) {
	repo := newRepo(t)
	base := gittest.Commit(t, repo, files{"a": "1"})
	side := gittest.Commit(t, repo, files{
		"binary": "\x00" + token, "link": "-> " + token, "lfs": storeInLFS(t, repo, token),
		"large": strings.Repeat("\x00", inMemory) + token,
	}, base)
	tidied := gittest.Commit(t, repo, files{"a": "1"}, side)
	untouched := gittest.Commit(t, repo, files{"a": "2"}, base)
	merge := gittest.Commit(t, repo, files{"a": "2", "merged": "key=" + token + "\nrest\n"}, untouched, tidied)

	want := []string{"binary", "large", "lfs", "link", "merged"}
	if got := pathsIn(t, repo, base, merge, secret.Known); !slices.Equal(got, want) {
		t.Errorf("found the value in %q", got)
	}
	clean, err := New(repo, base).Scrub(t.Context(), merge)
	gittest.Must(t, err)
	if got := pathsIn(t, repo, base, clean, secret.Known); got != nil {
		t.Errorf("the value is still in %q", got)
	}
	if got := pathsIn(t, repo, base, clean, secret.Removed); !slices.Equal(got, want) {
		t.Errorf("found markers in %q", got)
	}
	if got := gittest.Run(t, repo, "show", clean+":merged"); got != "key=[autobuild-removed:SCAN_TOKEN]\nrest" {
		t.Errorf("the file became %q", got)
	}
	if got := gittest.Run(t, repo, "rev-parse", clean+"^"); got != untouched {
		t.Errorf("a commit with no secret became %s", got)
	}
}

func TestACommitOnABranchIsNotScrubbed(t *testing.T) {
	repo := newRepo(t)
	base := gittest.Commit(t, repo, files{"a": "1"})
	theirs := gittest.Commit(t, repo, files{"a": token}, base)
	gittest.Run(t, repo, "branch", "theirs", theirs)
	work := gittest.Commit(t, repo, files{"a": token, "b": "1"}, theirs)
	if clean, err := New(repo, base).Scrub(t.Context(), work); clean != work || err != nil {
		t.Errorf("the work became %s, %v", clean, err)
	}
}
