package backlog

import (
	"strings"
	"testing"

	xunicode "golang.org/x/text/encoding/unicode"
)

// savedAs lists the ways in which people save a file.
var savedAs = map[string]func(string) string{
	"plain":    func(s string) string { return s },
	"BOM CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	"UTF-16": func(s string) string {
		encoded, _ := xunicode.UTF16(xunicode.LittleEndian, xunicode.UseBOM).NewEncoder().String(s)
		return encoded
	},
}

func expectEdit(t *testing.T, before, want string, edit func([]byte) ([]byte, error)) {
	t.Helper()
	for name, save := range savedAs {
		if got, err := edit([]byte(save(before))); err != nil || string(got) != save(want) {
			t.Errorf("%s: %q became %q (%v), not %q", name, before, got, err, want)
		}
	}
}

func withKeys(keys string) string { return "---\n# café\n" + keys + "x-mine: 1\n---\nBody\n" }

func TestAddToList(t *testing.T) {
	for before, want := range map[string]string{
		"Depends-On: [a]  # why\n":    "Depends-On: [a, b]  # why\n",
		"deps: [\n  'a',\n]\n":        "deps: [\n  'a', b,\n]\n",
		"dependencies: []\n":          "dependencies: [b]\n",
		"deps:\n- a # why\n":          "deps:\n- a # why\n- b\n",
		"deps:\n    - a\n# about x\n": "deps:\n    - a\n    - b\n# about x\n",
		"deps: # none yet\n":          "deps: # none yet\n  - b\n",
		"deps: none\n":                "deps: [b]\n",
		"deps: 'a' # why\n":           "deps: [a, b] # why\n",
		"deps: a, c\n":                "deps: [a, c, b]\n",
		"deps: [b]\n":                 "deps: [b]\n",
	} {
		add := func(data []byte) ([]byte, error) { return AddToList(data, "depends_on", "b") }
		expectEdit(t, withKeys(before), withKeys(want), add)
	}
	add := func(data []byte) ([]byte, error) { return AddToList(data, "checks", `grep "a: #b" x`) }
	expectEdit(t, "# T\n", "---\nchecks:\n  - \"grep \\\"a: #b\\\" x\"\n---\n# T\n", add)
	expectEdit(t, withKeys("check: [ -f a ] && [ -f b ]\n"),
		withKeys(`check: ["[ -f a ] && [ -f b ]", "grep \"a: #b\" x"]`+"\n"), add)
}

func TestRemoveFromList(t *testing.T) {
	for before, want := range map[string]string{
		"deps: [a, b] # why\n":        "deps: [a] # why\n",
		"deps:\n  - b\n  - a # why\n": "deps:\n  - a # why\n",
		"deps: b\n":                   "deps: []\n",
		"deps: [a]\n":                 "deps: [a]\n",
	} {
		remove := func(data []byte) ([]byte, error) { return RemoveFromList(data, "depends_on", "b") }
		expectEdit(t, withKeys(before), withKeys(want), remove)
	}
}

func TestAddText(t *testing.T) {
	for before, want := range map[string]string{
		"# T\n\nBody":                          "# T\n\nBody\n\n## Answers\n\nNew\n",
		"# T\n\n## Answers\n\nOld\n":           "# T\n\n## Answers\n\nOld\n\nNew\n",
		"It has no title.\n":                   "It has no title.\n\nNew\n",
		"---\ntitle: T\n---":                   "---\ntitle: T\n---\n\n## Answers\n\nNew\n",
		"Old\n" + descriptionEnd + "\n## AC\n": "Old\n\nNew\n" + descriptionEnd + "\n## AC\n",
	} {
		expectEdit(t, before, want, func(data []byte) ([]byte, error) { return AddText(data, "## Answers", "New") })
	}
}

func TestALandingTakesOutTheMarkOfAClosing(t *testing.T) {
	open := "---\nStatus: todo # mine\n---\nBody\n"
	closed := "---\nStatus: done # mine\nclosed_by_hand: \"see #1\"\n---\nBody\n"
	expectEdit(t, open, closed, func(data []byte) ([]byte, error) { return Close(data, "done", "see #1") })
	expectEdit(t, closed, open, func(data []byte) ([]byte, error) { return Stamp(data, "todo") })
}
