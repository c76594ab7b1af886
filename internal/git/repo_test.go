package git

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// TestMain keeps this machine's git settings out of the tests.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"HOME":                os.DevNull,
		"XDG_CONFIG_HOME":     os.DevNull,
		"GIT_CONFIG_GLOBAL":   os.DevNull,
		"GIT_CONFIG_NOSYSTEM": "1",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func newRepo(t *testing.T) *Repo {
	t.Helper()
	dir := t.TempDir()
	if _, err := (Checkout{Dir: dir, env: baseEnv()}).Run(t.Context(), "init", "--quiet", "--template="); err != nil {
		t.Fatal(err)
	}
	at, err := Locate(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	repo := Open(at)
	t.Cleanup(repo.Close)
	return repo
}

// commitFiles stores a commit of exactly these files.
func commitFiles(t *testing.T, repo *Repo, files map[string]string, parents ...string) string {
	t.Helper()
	edits := map[string]Entry{}
	for name, content := range files {
		id, err := repo.Write("blob", []byte(content))
		if err != nil {
			t.Fatal(err)
		}
		edits[name] = Entry{ModeFile, id}
	}
	tree, err := repo.Edit("", edits)
	if err != nil {
		t.Fatal(err)
	}
	commit, err := repo.WriteCommit(Commit{Tree: tree, Parents: parents, Message: "Change\n"})
	if err != nil {
		t.Fatal(err)
	}
	return commit
}

func TestDiffListsFilesInGitsOrder(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	from := commitFiles(t, repo, map[string]string{"same": "1", "gone": "1", "d": "1", "e/f": "1"})
	to := commitFiles(t, repo, map[string]string{"same": "1", "d.txt": "1", "d/inner": "1", "e/f": "2"})
	changes, err := repo.Diff(from, to)
	want := []string{"d", "d.txt", "d/inner", "e/f", "gone"}
	if got := Paths(changes); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := repo.Run(t.Context(), "fsck", "--strict"); err != nil {
		t.Errorf("git refuses the objects: %v", err)
	}
}

func TestEditDropsAnEmptiedFolder(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	commit := commitFiles(t, repo, map[string]string{"a": "1", "d/e/f": "1"})
	tree, err := repo.Edit(commit, map[string]Entry{"d/e/f": {}})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := repo.Run(t.Context(), "ls-tree", "--name-only", tree); got != "a" || err != nil {
		t.Errorf("the tree holds %q, %v; want only a", got, err)
	}
}

func TestMergeNamesItsConflicts(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	fork := commitFiles(t, repo, map[string]string{"a": "1\n", "b": "1\n"})
	onto := commitFiles(t, repo, map[string]string{"a": "2\n", "b": "1\n"}, fork)
	work := commitFiles(t, repo, map[string]string{"a": "3\n", "b": "3\n"}, fork)
	m, err := repo.Merge(t.Context(), onto, work, fork)
	if err != nil || !slices.Equal(m.Conflicts, []string{"a"}) {
		t.Fatalf("got %+v, %v; want a conflict in a", m, err)
	}
	if b, err := repo.ReadFile(m.Tree, "b"); string(b) != "3\n" || err != nil {
		t.Errorf("b is %q, %v; want the work's", b, err)
	}
}

func TestReadAllKeepsOnlyTheHeadOfALargeObject(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	commit := commitFiles(t, repo, map[string]string{"small": "ab", "large": "abcdef"})
	var got []string
	err := repo.ReadAll([]string{commit + ":large", commit + ":none", commit + ":small"}, 2, func(i int, o Object) {
		got = append(got, fmt.Sprintf("%d: size %d, data %q, head %q", i, o.Size, o.Data, o.Head))
	})
	want := []string{
		`0: size 6, data "", head "abcdef"`,
		`1: size 0, data "", head ""`,
		`2: size 2, data "ab", head ""`,
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestReadAllGoesOnAfterAHugeObject(t *testing.T) {
	if testing.Short() {
		t.Skip("writes 16 MiB")
	}
	t.Parallel()
	repo := newRepo(t)
	commit := commitFiles(t, repo, map[string]string{"small": "ab", "huge": strings.Repeat("x", 16<<20+1)})
	var got []string
	err := repo.ReadAll([]string{commit + ":small", commit + ":huge", commit + ":small"}, 2, func(i int, o Object) {
		got = append(got, fmt.Sprintf("%d: data %q, head of %d", i, o.Data, len(o.Head)))
	})
	want := []string{`0: data "ab", head of 0`, `1: data "", head of 16384`, `2: data "ab", head of 0`}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestAStaleUpdateMovesNoRef(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	first := commitFiles(t, repo, nil)
	second := commitFiles(t, repo, nil, first)
	if err := repo.UpdateRefs(Update{Ref: "refs/x/a", New: first}); err != nil {
		t.Fatal(err)
	}
	if repo.UpdateRefs(Update{Ref: "refs/x/b", New: first}, Update{Ref: "refs/x/a", New: second}) == nil {
		t.Error("a ref that exists was created again")
	}
	refs, err := repo.Refs(t.Context(), "refs/x/")
	if err != nil || !maps.Equal(refs, map[string]string{"a": first}) {
		t.Errorf("got %v, %v; want only a, at %s", refs, err, first)
	}
}
