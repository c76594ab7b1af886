package git

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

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
		tree := must(repo.Edit("", edits))
		return files, must(repo.WriteCommit(Commit{Tree: tree, Parents: parents, Message: "Change\n"}))
	}
	rounds := 200
	if testing.Short() {
		rounds = 12
	}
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
