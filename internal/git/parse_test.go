package git

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestParseStatus(t *testing.T) {
	for name, tc := range map[string]struct {
		lines []string
		want  Status
	}{
		"no commit": {[]string{"# branch.oid (initial)", "# branch.head main"}, Status{Branch: "main"}},
		"detached":  {[]string{"# branch.oid abc", "# branch.head (detached)"}, Status{Head: "abc"}},
		"dirty": {
			[]string{
				"1 .M N... 100644 100644 100644 aaa aaa a file",
				"1 .M S.M. 160000 160000 160000 aaa aaa sub",
				"u UU N... 100644 100644 100644 100644 aaa bbb ccc in conflict",
				"? new one",
				"! built",
			},
			Status{Dirty: []Dirty{
				{Path: "a file"},
				{Path: "sub", Submodule: true, Edited: true},
				{Path: "in conflict"},
				{Path: "new one", Untracked: true},
				{Path: "built", Untracked: true, Ignored: true},
			}},
		},
	} {
		if got := parseStatus(strings.Join(tc.lines, "\x00")); !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}

func TestParseTree(t *testing.T) {
	const id = "\x00 " // an id of two bytes, which look like separators
	for data, want := range map[string][]Named{
		"": {},
		"100644 a b\x00" + id + "040000 d\x00" + id: {
			{"a b", Entry{ModeFile, "0020"}},
			{"d", Entry{ModeFolder, "0020"}},
		},
		"100644 a":        nil,
		"100644\x00" + id: nil,
		"100644 a\x00x":   nil,
	} {
		got, ok := parseTree(Object{ID: "abcd", Data: []byte(data)})
		if ok != (want != nil) || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v; want %v", data, got, ok, want)
		}
	}
}
