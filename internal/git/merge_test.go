package git

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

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
	repo := Open(at, "GIT_CONFIG_GLOBAL="+os.DevNull)
	t.Cleanup(repo.Close)
	return repo
}

func TestMergingApartAgreesWithGit(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	must := func(id string, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"a", "b", "d", "d/a", "d/b", "d/e/a", "m/a", "m/b", "m/e/a"}
	// change makes a few edits, deletions and moves of a folder, and commits them.
	change := func(before map[string]string, steps int, parents ...string) (map[string]string, string) {
		files := maps.Clone(before)
		for range steps {
			name := names[random.IntN(len(names))]
			switch random.IntN(6) {
			case 0:
				delete(files, name)
			case 1:
				for _, old := range slices.Sorted(maps.Keys(files)) {
					if rest, found := strings.CutPrefix(old, "d/"); found {
						files["m/"+rest] = files[old]
						delete(files, old)
					}
				}
			default:
				maps.DeleteFunc(files, func(other, _ string) bool {
					return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
				})
				files[name] = must(repo.Write("blob", []byte(name+strings.Repeat("\nline", random.IntN(9)))))
			}
		}
		edits := map[string]Entry{}
		for name, id := range files {
			edits[name] = Entry{ModeFile, id}
		}
		return files, must(repo.WriteCommit(Commit{Tree: must(repo.Edit("", edits)), Parents: parents, Message: "Change\n"}))
	}
	const rounds = 200
	quick := 0
	for range rounds {
		files, fork := change(map[string]string{}, 5)
		_, onto := change(files, 2, fork)
		_, work := change(files, 1, fork)
		tree := must(repo.mergeApart(onto, work, fork))
		if tree == "" {
			continue
		}
		quick++
		want, err := repo.Run(t.Context(), "merge-tree", "--write-tree", onto, work)
		if tree != want || err != nil {
			t.Fatalf("merged to %s, where git says %s (%v)", tree, want, err)
		}
	}
	if quick < rounds/4 || quick == rounds {
		t.Errorf("%d of %d merges were quick", quick, rounds)
	}
}
