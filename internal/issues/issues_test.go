package issues

import (
	"slices"
	"strings"
	"testing"

	"autobuild/backlog"
)

func TestStatedDependencies(t *testing.T) {
	const repo = "https://forge.invalid/team/app/issues/"
	for words, want := range map[string][]int{
		"Depends on #1, #2 and #3. See #4.":                           {1, 2, 3},
		"**Blocked by:** #1 (the store), issue #2":                    {1, 2},
		"## Depends on\r\n\r\n- #1 like #7\r\n- [ ] #2\r\n\r\nAnd #3": {1, 2},
		"### Blocked by\n\n#1, #2\n\n### Related\n\n#3":               {1, 2},
		"blocked by " + repo + "1 and Team/App#2, other/app#3":        {1, 2},
		"Follows #5\nDepends on #1":                                   {1},
		"#9 depends on #1. And #2 is blocked by #3":                   {1},
		"Blocked by #1 and #2.\x00No longer blocked by #1":            {2},
		"It doesn't depend on #1. `depends on #2`\n> Blocked by #3":   nil,
		"Depends on #9, and on the weather. Blocks #2":                nil,
	} {
		if got := findNeeds(repo+"9", strings.Split(words, "\x00"), nil); !slices.Equal(got.numbers, want) {
			t.Errorf("%q needs %v, not %v", words, got.numbers, want)
		}
	}
}

func TestARevisionKeepsWhatPeopleWrote(t *testing.T) {
	file := "---\r\ntitle: Old\r\ndeps:\r\n  - a\r\n  - mine\r\n# Why\r\ntouches: x\r\n---\r\n"
	data, err := backlog.SetBody([]byte(file), "Above\n"+textStart+textEnd+"Below\n")
	if err != nil {
		t.Fatal(err)
	}
	r := &revision{data: data, task: backlog.Parse("t.md", data)}
	r.memo = memo{Title: digest("Old"), Needs: []string{"a"}}
	r.setText("First\n" + textEnd + "and more")
	r.setText("Second")
	r.setTitle("New: one")
	r.setNeeds([]string{"b"})
	want := "---\ntitle: \"New: one\"\ndeps:\n  - mine\n  - b\n# Why\ntouches: x\n---\n\n" +
		"Above\n" + textStart + "\nSecond\n\n" + textEnd + "Below\n"
	if string(r.data) != strings.ReplaceAll(want, "\n", "\r\n") || r.err != nil {
		t.Fatalf("got %q, %v", r.data, r.err)
	}

	r.data = []byte(strings.Replace(string(r.data), "Second", "Mine", 1))
	r.setText("Second")
	r.setText("Third")
	if !strings.Contains(string(r.data), "Mine") || !slices.Equal(r.kept, []string{"text"}) {
		t.Errorf("got %q, and kept %v", r.data, r.kept)
	}
}
