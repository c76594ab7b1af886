package backlog

import (
	"bytes"
	"flag"
	"reflect"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"
)

// checkProperty runs a property with a fixed seed, unless -rapid.seed gives one.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func TestStampChangesOnlyTheStatus(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		others := func() string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
				"", "\n", "# status: todo\n", "owner: é🙂 # me\n", "meta:\n  status: todo\n",
				"notes: |\n  status: todo\n  ---\n", "labels:\n- status\n",
			}), 0, 4).Draw(t, "others"), "")
		}
		open, rest := pick("", "\n \n")+pick("---\n", "---  \n")+others(), others()
		body := pick("", "status: todo\n", "\n---\nstatus: todo\n---\n")
		body += rapid.StringMatching(`[^\x00\r]{0,20}`).Draw(t, "body")
		end := pick("---\n", "--- \n", "...\n") + body
		var before, after string
		switch pick("value", "value", "empty", "absent", "no front matter") {
		case "value":
			quote := pick("", `"`, "'")
			left := open + pick("status: ", "Status:\t", "STATUS :  ", "status: # c\n  ") + quote
			right := quote + pick("", "  ", " # todo | done") + "\n" + rest + end
			before, after = left+pick("todo", "To Do", "in-progress")+right, left+"done"+right
		case "empty":
			right := pick("", " ", " # c") + "\n" + rest + end
			before, after = open+"status:"+right, open+"status: done"+right
		case "absent":
			before, after = open+rest+end, open+rest+"status: done\n"+end
		default:
			before = "# Title\n" + body
			after = "---\nstatus: done\n---\n" + before
		}
		eol, encoding := pick("\n", "\r\n", "\r"), pick(encodings...)
		save := func(s string) []byte { return encodeAs(encoding, strings.ReplaceAll(s, "\n", eol)) }
		got, err := Stamp(save(before), "done")
		if err != nil || !bytes.Equal(got, save(after)) {
			t.Fatalf("got %q, %v\nwant %q", got, err, save(after))
		}
		was, is := Parse("j.md", []byte(before)), Parse("j.md", got)
		if is.Status != Done || is.Hash != was.Hash {
			t.Fatalf("was %+v, is %+v", was, is)
		}
	})
}

func TestStampRefuses(t *testing.T) {
	for _, c := range [][3]string{
		{"---\nid: a\n", "done", "never closed"},
		{"---\nstatus: a\nstatus: b\n---\n", "done", "twice"},
		{"caf\xe9", "done", "UTF-8"},
		{cleanFile, "do\nne", "not a status"},
	} {
		if _, err := Stamp([]byte(c[0]), c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v, want %q", c[0], err, c[2])
		}
	}
}

func TestFormatReadsBack(t *testing.T) {
	awkward := rapid.OneOf(
		rapid.StringN(1, 20, -1),
		rapid.StringMatching(`[-a#:"'\\,&*|>\[\]{} \n]{1,8}`),
		rapid.SampledFrom([]string{"null", "none", "~", "007", "a\n---\nstatus: done", "run: x"}),
	).Filter(func(s string) bool { return strings.TrimSpace(s) != "" })
	id := rapid.OneOf(rapid.SampledFrom([]string{"null", "none", "010"}), awkward.Filter(ValidID))
	checkProperty(t, func(t *rapid.T) {
		list := func(of *rapid.Generator[string]) []string {
			return append([]string(nil), rapid.SliceOfN(of, 0, 3).Draw(t, "list")...)
		}
		statuses := []Status{Todo, Done, Draft, Blocked, Timeout, Review, Cancelled, Human}
		want := Task{
			ID:             id.Draw(t, "id"),
			Title:          awkward.Draw(t, "title"),
			Priority:       rapid.IntRange(-1, 1000).Draw(t, "priority"),
			Status:         rapid.SampledFrom(statuses).Draw(t, "status"),
			DependsOn:      list(id),
			Checks:         list(awkward),
			Touches:        list(awkward),
			MayChange:      list(awkward),
			Agent:          "codex",
			Model:          awkward.Draw(t, "model"),
			TimeoutSeconds: rapid.IntRange(0, 9).Draw(t, "timeout"),
			ImportedFrom:   awkward.Draw(t, "from"),
			Path:           "j.md",
		}
		const body = "---\nstatus: done\n---\n"
		data := Format(&want, body)
		got := meaning(Parse("j.md", data))
		want.Hash = got.Hash
		if !reflect.DeepEqual(got, want) || Body(data) != body {
			t.Fatalf("%s\n got %#v\nwant %#v", data, got, want)
		}
		var other struct {
			ID, Title any
			Checks    []string
		}
		err := yaml.Unmarshal(data, &other)
		same := other.ID == want.ID && other.Title == want.Title && reflect.DeepEqual(other.Checks, want.Checks)
		if err != nil || !same {
			t.Fatalf("%s\nanother tool would read %#v, %v", data, other, err)
		}
	})
}

// FuzzFrontMatter holds that any file that can run can also land, and is then
// the same task, done.
func FuzzFrontMatter(f *testing.F) {
	for _, encoding := range encodings {
		f.Add(encodeAs(encoding, cleanFile))
	}
	for _, seed := range []string{
		"", "# Title", "---\n---", "---\n  id: a\nmeta:\n---\n", "  ---\n  id: a\n  ---\n",
		"---\r\nStatus: 'To Do' # c\r\nchecks:\r\n- |\r\n  a\r\n---\r\n",
		"---\na: &a todo\nstatus: *a\ntouches: [*a, {b,c}]\n---\n",
		"---\nstatus: >-\n  todo\ntitle: \"a\\\"\"\n---\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		before := Parse("j.md", data)
		stamped, err := Stamp(data, "done")
		if len(before.Problems) > 0 {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		before.Status = Done
		if after := Parse("j.md", stamped); !reflect.DeepEqual(meaning(after), meaning(before)) {
			t.Fatalf("%q\n got %+v\nwant %+v", stamped, after, before)
		}
	})
}
