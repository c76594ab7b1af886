package worktree

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyLFSObjectsThatMatchTheirIDAreKept(t *testing.T) {
	slot := newPool(t).PreviewSlot("task")
	nameOf := func(content string) string {
		id := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		return filepath.Join(lfsObjects, id[:2], id[2:4], id)
	}
	good := filepath.Join(slot.private(), nameOf("good"))
	write(t, good, "good")
	write(t, filepath.Join(slot.private(), nameOf("promised")), "something else")
	write(t, filepath.Join(slot.private(), lfsObjects, "notes"), "no object")

	if err := slot.fetchLFS(); err != nil {
		t.Fatal(err)
	}
	var stored []string
	eachFile(slot.repo().Path("lfs"), func(name string, _ fs.DirEntry) { stored = append(stored, "lfs/"+name) })
	if !slices.Equal(stored, []string{nameOf("good")}) {
		t.Fatalf("stored %q", stored)
	}
	kept := slot.repo().Path(nameOf("good"))
	if readText(kept) != "good" {
		t.Errorf("it holds %q", readText(kept))
	}
	mode := must(os.Stat(kept)).Mode()
	if mode != must(os.Stat(good)).Mode() {
		t.Errorf("its mode is %v, unlike that of any new file", mode)
	}
}
