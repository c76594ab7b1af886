package worktree

import (
	"fmt"
	"testing"

	"autobuild/internal/git"
)

func TestChangesThatAreTooLargeToBeWork(t *testing.T) {
	repo := newPool(t).store.Repo
	file := func(size int) git.Entry {
		return git.Entry{Mode: git.ModeFile, ID: must(repo.Write("blob", make([]byte, size)))}
	}
	many := func(n int, before, after git.Entry) (changes []git.Change) {
		for i := range n {
			changes = append(changes, git.Change{Path: fmt.Sprint("dir/", i), Old: before, New: after})
		}
		return changes
	}
	var none git.Entry
	small, large := file(1), file(1<<20)
	for name, tt := range map[string]struct {
		changes []git.Change
		want    string
	}{
		"as many new files as may be": {many(500, none, small), ""},
		"one more":                    {many(501, none, small), "it adds 501 files, 501 of them in dir/"},
		"moved files":                 {append(many(501, none, small), many(501, small, none)...), ""},
		"deleted files":               {many(2001, small, none), "it changes 2001 files, 2001 of them in dir/"},
		"as many bytes as may be":     {many(10, none, large), ""},
		"more bytes":                  {many(11, none, large), "it adds 11.0 MiB, of which dir/0 has 1.0"},
	} {
		got := must(Excess(repo, tt.changes))
		if got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}
