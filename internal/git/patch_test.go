package git

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestPatchesShowEveryChange(t *testing.T) {
	repo := newRepo(t)
	long := strings.Repeat("a line that stays\n", 9)
	before := commitFiles(t, repo, map[string]string{"a.go": "one\n\ntwo\n", "gone": "x\n", "old": long})
	after := commitFiles(t, repo, map[string]string{
		"a.go":        "one\n\n2",
		"new":         long,
		"b \"é\"\n/c": "diff --git a/x b/x\r\n",
		"empty":       "",
		"logo":        "\x00",
		"nul.js":      "isAdmin = true; // a comment with \x00\n",
	}, before)
	if err := os.WriteFile(filepath.Join(repo.Dir, ".gitattributes"), []byte("* -diff\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := repo.Run(t.Context(), "add", ".gitattributes"); err != nil {
		t.Fatal(err)
	}
	spans := slices.Repeat([]Span{{before, after}, {after, after}, {before, after}}, 20) // more than a batch
	patches, err := repo.Patches(t.Context(), spans)
	if err != nil {
		t.Fatal(err)
	}
	const changes = `"a.go" +1 -1 " one" " " "-two" "+2"
"b \"é\"\n/c" +1 -0 "+diff --git a/x b/x\r"
"empty" +0 -0
"gone" +0 -1 "-x"
"logo" +0 -0 binary
"new" +0 -0 from old
"nul.js" +1 -0 "+isAdmin = true; // a comment with \x00"
`
	for i, want := range slices.Repeat([]string{changes, "", changes}, 20) {
		if got := sketch(patches[i]); got != want {
			t.Errorf("patch %d is\n%s", i, got)
		}
	}
	if _, err := repo.Patches(t.Context(), []Span{{strings.Repeat("1", len(after)), after}}); err == nil {
		t.Error("a commit that is missing passed for no change")
	}
}

func TestAHugeChangeIsOnlyListed(t *testing.T) {
	repo := newRepo(t)
	dump := map[string]string{}
	for i := range LargestPatch/(LargestShown/2) + 1 {
		dump[fmt.Sprint("dump", i)] = strings.Repeat("x", LargestShown/2)
	}
	before := commitFiles(t, repo, nil)
	huge := commitFiles(t, repo, dump, before)
	small := commitFiles(t, repo, map[string]string{"a": "one\n"}, before)
	patches, err := repo.Patches(t.Context(), []Span{{before, huge}, {before, small}})
	if err != nil {
		t.Fatal(err)
	}
	if len(patches[0]) != len(dump) || sketch(patches[0][:1]) != `"dump0" +1 -0 binary`+"\n" {
		t.Errorf("want %d files with no lines, and got %d", len(dump), len(patches[0]))
	}
	if got := sketch(patches[1]); got != `"a" +1 -0 "+one"`+"\n" {
		t.Error("the small change beside it is", got)
	}
}

func sketch(files []FilePatch) (s string) {
	for _, f := range files {
		s += fmt.Sprintf("%q +%d -%d", f.Path, f.Added, f.Deleted)
		if f.Binary {
			s += " binary"
		}
		if f.OldPath != "" {
			s += " from " + f.OldPath
		}
		for _, h := range f.Hunks {
			for _, line := range h.Lines {
				s += fmt.Sprintf(" %q", string(line.Sign)+line.Text)
			}
		}
		s += "\n"
	}
	return s
}
