package backlog

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cleanFile = `---
id: job
title: Café 🙂
status: todo
priority: 1
depends_on: [a, b]
checks: [make test]
---

Above

---

Below
`

func parseFront(front string) *Task { return Parse("tasks/job.md", []byte("---\n"+front+"\n---\n")) }

// meaning is a task less the positions of its keys.
func meaning(t *Task) Task {
	m := *t
	m.IDLine, m.DependsOnLine = 0, 0
	m.HasFrontMatter, m.HasStatus = false, false
	return m
}

func encodeAs(encoding, s string) []byte {
	order := unicode.LittleEndian
	switch encoding {
	case "utf-8":
		return []byte(s)
	case "bom":
		return []byte("\ufeff" + s)
	case "utf-16be":
		order = unicode.BigEndian
	}
	data, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes([]byte("\ufeff" + s))
	if err != nil {
		panic(err)
	}
	return data
}

var encodings = []string{"utf-8", "bom", "utf-16le", "utf-16be"}

func TestParseAsPeopleWrite(t *testing.T) {
	want := meaning(Parse("tasks/job.md", []byte(cleanFile)))
	read := fmt.Sprintln(want.ID, want.Title, want.Status, want.Priority, want.DependsOn, want.Checks, want.Problems)
	if read != "job Café 🙂 todo 1 [a b] [make test] []\n" {
		t.Fatal(read)
	}
	for _, edit := range [][2]string{
		{"---\nid", "\n \n--- \t\nid"},
		{"]\n---", "]\n...  "},
		{"id: job\n", ""},
		{"id: job", `"id": 'job' # quoted`},
		{"status: todo\n", ""},
		{"status: todo", "Status: To Do"},
		{"status: todo", "STATUS : in progress"},
		{"status: todo", "status:todo"},
		{"status: todo", "status:\tclaimed  # todo | done"},
		{"status: todo", "status:"},
		{"status: todo", "status:\u00a0todo\u00a0# pasted"},
		{"status: todo", "status: # below\n  todo"},
		{"priority: 1", "priority: High"},
		{"priority: 1", "priority: P1"},
		{"priority: 1", " priority: '01'"},
		{"title: Café 🙂", "title: >-\n  Café\n  🙂"},
		{"title: Café 🙂", "title: Café\n  🙂  # short"},
		{"title: Café 🙂", `title: "Caf\u00e9 \U0001F642"`},
		{"depends_on: [a, b]", "depends-on: a, b"},
		{"depends_on: [a, b]", `dependsOn: "a, b"`},
		{"depends_on: [a, b]", "Depends On: [\n  'a', # first\n  \"b\",\n]"},
		{"depends_on: [a, b]", "dependencies: # two\n- a\n\n# note\n- b # last"},
		{"depends_on: [a, b]", "depends_on:\n\t- a\n\t- b"},
		{"depends_on: [a, b]", "x-first: &first a\ndepends_on: [*first, b]"},
		{"priority: 1\ndepends_on: [a, b]", "depends_on:\n  - a\n  - b\n  priority: 1"},
		{"checks: [make test]", "checks: make test\ntouches: none\nmodel: ~"},
		{"checks: [make test]", "checks:\n  - |\n    make test"},
		{"checks: [make test]", "checks: [make test]\nlabels: [[\nmeta:\n  status: done\n" +
			"notes: |\n  ---\n  id: other\nmode: fast\ntype: bug\ntags: x\nstate: open"},
	} {
		for _, eol := range []string{"\n", "\r\n", "\r"} {
			for _, encoding := range encodings {
				file := strings.ReplaceAll(strings.Replace(cleanFile, edit[0], edit[1], 1), "\n", eol)
				data := encodeAs(encoding, file)
				if got := meaning(Parse("tasks/job.md", data)); !reflect.DeepEqual(got, want) {
					t.Fatalf("%s %q:\n got %+v\nwant %+v", encoding, file, got, want)
				}
				if got := Body(data); got != "Above\n\n---\n\nBelow\n" {
					t.Fatalf("%s %q: body %q", encoding, file, got)
				}
			}
		}
	}
}

func TestValuesArriveWhole(t *testing.T) {
	for _, title := range []string{
		"Fix: login", "[WIP] parser", "[WIP]", "Close #12", "#12 is back", "`run` is slow", `"Quoted" start`,
		"'Tis broken", "*Bold* move", "&more", "@user asked", "{a} b", "100%", "- dash", "> quote", "no",
		"Port to C#", "Note:", "! urgent",
	} {
		if got := parseFront("title: " + title + "\nx: &anchor y"); got.Title != title || len(got.Problems) > 0 {
			t.Errorf("title %q read as %q, %v", title, got.Title, got.Problems)
		}
	}
	for _, id := range []string{"007", "010", "1.10", "no", "1e3", "0x1F", "2026-01-02", "é"} {
		got := parseFront("id: " + id + "\ndepends_on: [" + id + "]")
		if got.ID != id || !slices.Equal(got.DependsOn, []string{id}) || len(got.Problems) > 0 {
			t.Errorf("id %s read as %+v", id, got)
		}
	}
	for _, command := range []string{
		"true", "! grep -r TODO .", "[ -f a ] && [ -f b ]", `echo "a #b", c`, `"./my tool" --all`,
		"grep -q 'a: b' x", "a && b *.go",
	} {
		for _, form := range []string{"checks: %s", "checks:\n  - %s # why"} {
			got := parseFront(fmt.Sprintf(form, command))
			if !slices.Equal(got.Checks, []string{command}) || len(got.Problems) > 0 {
				t.Errorf("check %q read as %q, %v", command, got.Checks, got.Problems)
			}
		}
	}
	want := []string{"*.go", "web/*.{js,css}", "app/[id]/", "a, b"}
	for _, form := range []string{
		`touches: *.go, web/*.{js,css}, app/[id]/, "a, b"`,
		`touches: [*.go, web/*.{js,css}, app/[id]/, "a, b"]`,
	} {
		if got := parseFront(form); !slices.Equal(got.Touches, want) {
			t.Errorf("%s read as %q", form, got.Touches)
		}
	}
}

func TestDefaults(t *testing.T) {
	for _, c := range [][4]string{
		{"tasks/a.MD", "```\n# code\n```\n## Some work ##\n", "a", "Some work"},
		{"tasks/café au lait.md", "Underlined\n===\n", "café-au-lait", "Underlined"},
		{"tasks/1.10.md", "Do it.", "1.10", "1.10"},
		{"tasks/b.md", "---\n---\n#12 is no heading", "b", "b"},
	} {
		got := Parse(c[0], []byte(c[1]))
		defaults := got.Status == Todo && got.Priority == DefaultPriority
		named := got.ID == c[2] && got.Title == c[3]
		if !named || !defaults || len(got.Problems) > 0 {
			t.Errorf("%s: %+v", c[0], got)
		}
	}
	for word, held := range map[string]bool{
		"Done": false, "in-progress": false,
		"Draft": true, "blocked": true, "timeout": true, "In Review": true, "canceled": true, "human": true,
	} {
		if got := parseFront("status: " + word); got.Status.Held() != held || len(got.Problems) > 0 {
			t.Errorf("%s: %+v", word, got)
		}
	}
}

func TestBacklogMDFile(t *testing.T) {
	data, err := os.ReadFile("testdata/backlogmd.md")
	if err != nil {
		t.Fatal(err)
	}
	got := Parse("task-2 - Store.md", data)
	s := fmt.Sprintln(got.ID, got.Title, got.Status, got.Priority, got.DependsOn, got.Problems)
	if s != "TASK-2 Store: load & save \"quotes\" (JSON) / café todo 2 [TASK-1] []\n" {
		t.Error(s)
	}
	stamped, err := Stamp(data, "Done")
	if err != nil || string(stamped) != strings.Replace(string(data), "In Progress", "Done", 1) {
		t.Errorf("%s, %v", stamped, err)
	}
}

func TestParseProblems(t *testing.T) {
	bomb := "---\na0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for _, c := range []struct {
		file string
		want []string
	}{
		{
			"---\nid: job a\nstatus: dnoe\npriority: soon\ndepend_on: a\ntitel: x\ntimeout: 30\nprose\n---\n",
			[]string{
				`j.md:2: invalid id "job a"`,
				`j.md:3: unknown status "dnoe"; use todo or done`,
				"j.md:4: invalid priority",
				`j.md:5: unknown key "depend_on"; did you mean depends_on?`,
				"did you mean title?",
				"did you mean timeout_seconds?",
				"j.md:8: cannot read",
			},
		},
		{"---\r\nid: a\r\ntitle: Caf\xe9\r\n---\r\n", []string{"j.md:3: invalid bytes"}},
		{"-\x00-\x00-\x00", []string{"j.md:1: invalid bytes"}},
		{"\n---\nid: a\n", []string{"j.md:2: the front matter is never closed"}},
		{"id: a\nstatus: done\n---\n", []string{"j.md:2: no front matter"}},
		{" \n", []string{"j.md:1: the file is empty"}},
		{"+++\nstatus = 'done'\n+++\n", []string{"TOML"}},
		{"---\nstatus: done\nStatus: todo\n---\n", []string{"j.md:3: duplicate key: status is also given on line 2"}},
		{"---\nstatus: todo\n<<<<<<< HEAD\n---\n", []string{"j.md:3: cannot read"}},
		{"---\ndepends_on: [a, b\nmodel: [a]\nchecks:\n  - run: x\nagent: \"a\ntimeout_seconds: 5m\n---\n", []string{
			"never closed", "j.md:3: invalid model", "j.md:4: invalid checks", "j.md:6: invalid agent",
			"j.md:7: invalid timeout_seconds",
		}},
		{
			"---\ndepends_on: #12\nchecks:\n  true\n  false\n---\n",
			[]string{"j.md:2: invalid depends_on", "j.md:3: invalid checks: it has several lines"},
		},
		{strings.Repeat("é", MaxTaskBytes), []string{"limit of 1 MiB"}},
		{bomb + "checks: *a59\n---\n", []string{"j.md:62: invalid checks"}},
		{
			"---\nx: &x " + strings.Repeat("x", 100_000) + "\nchecks: [" + strings.Repeat("*x,", 100) + "]\n---\n",
			[]string{"aliases"},
		},
	} {
		got := Parse("j.md", []byte(c.file)).Problems
		if len(got) != len(c.want) {
			t.Errorf("got %q, want %q", got, c.want)
			continue
		}
		for i, p := range got {
			if !strings.Contains(p.String(), c.want[i]) || p.Fix == "" || p.Warning {
				t.Errorf("got %#v, want an error with %q", p, c.want[i])
			}
		}
	}
}

func TestProblemsOfDoneTasksOnlyWarn(t *testing.T) {
	tooLong := "---\n" + strings.Repeat("x", MaxTaskBytes)
	for _, rest := range []string{"title: Caf\xe9\n---\n", "priority: soon\n---\n", tooLong} {
		got := Parse("j.md", []byte("---\nid: a\nstatus: done\n"+rest))
		onlyWarns := len(got.Problems) == 1 && got.Problems[0].Warning
		if got.ID != "a" || got.Status != Done || !onlyWarns {
			t.Errorf("%+v", got)
		}
	}
}

func TestHashFollowsTitleAndBody(t *testing.T) {
	hash := func(old, new string) string {
		return Parse("j.md", []byte(strings.Replace(cleanFile, old, new, 1))).Hash
	}
	same := hash("", "")
	if hash("Café", "Tea") == same || hash("Below", "Under") == same || hash("priority: 1", "priority: 2") != same {
		t.Error("the hash must change with the title and the body, and nothing else")
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]bool{
		"a.md": true, "tasks/a b.MD": true,
		"readme.md": false, "_x.md": false, ".x.md": false, "a.txt": false, "": false,
	} {
		if IsTaskFile(name) != want {
			t.Errorf("IsTaskFile(%q) is not %v", name, want)
		}
	}
	for _, id := range []string{
		"", "a b", "a/b", "-a", ".a", "a.", "a..b", "a.lock", "@", "a@{b", "a~", "a:b", "a*", `a\b`, "a,b",
		"a\n", "a\u202e", "\xff", strings.Repeat("a", MaxIDBytes+1),
	} {
		if ValidID(id) {
			t.Errorf("%q is accepted", id)
		}
	}
}

func BenchmarkParse10000(b *testing.B) {
	var files [][]byte
	for i := range 10_000 {
		const file = "---\nid: task-%03d\ntitle: Work on it\nstatus: todo\npriority: 1\ndepends_on: [task-%03d]\n" +
			"---\n\n## Goal\n\nWrite a file.\n"
		files = append(files, fmt.Appendf(nil, file, i+1, i))
	}
	b.ReportAllocs()
	for b.Loop() {
		for _, data := range files {
			Parse("tasks/task.md", data)
		}
	}
}
