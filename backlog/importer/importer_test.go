package importer

import (
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"autobuild/backlog"
)

func files(pairs ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for pair := range slices.Chunk(pairs, 2) {
		fsys[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return fsys
}

// run imports, and returns the result with the whole backlog as it then is.
func run(t *testing.T, fsys fs.FS, name string, existing []*backlog.Task) (*Result, []*backlog.Task) {
	t.Helper()
	r, err := Import(fsys, name, existing)
	if err != nil {
		t.Fatal(err)
	}
	tasks := slices.Clone(existing)
	for _, f := range r.Files {
		if !backlog.IsTaskFile(f.Name) || strings.Contains(f.Name, "/") {
			t.Errorf("%q would not be read as a task", f.Name)
		}
		tasks = append(tasks, backlog.Parse("tasks/"+f.Name, f.Data))
	}
	if problems := backlog.New(tasks).Problems(); len(problems) > 0 {
		t.Errorf("problems: %v", problems)
	}
	return r, tasks
}

func expect(t *testing.T, tasks []*backlog.Task, want ...string) {
	t.Helper()
	var got []string
	for _, task := range tasks {
		row := fmt.Sprintf("%s %s %d %v %s", task.ID, task.Status, task.Priority, task.DependsOn, task.Title)
		got = append(got, row)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

var samples = []struct {
	file, format                 string
	tasks, skipped, text, checks []string
}{
	{
		file: "TODO.md", format: "checklist",
		tasks: []string{
			"todo-001 done 999 [] Scaffold the service",
			"todo-002 todo 999 [] Fix: `Load` drops the last quote #12",
			"todo-003 done 999 [] Choose a file format",
			"todo-004 todo 999 [todo-002] Write tests",
			"todo-005 todo 999 [todo-004] Serve /quotes",
			"todo-006 cancelled 999 [todo-005] Serve XML",
			"todo-007 todo 999 [todo-005] Write tests",
		},
		skipped: []string{"line 25", "<!-- - [ ] An idea that is commented out -->"},
		text:    []string{"no final newline", "- [ ] Add a failing test", "> ## HTTP", "> - [A link]"},
	},
	{
		file: "plan.md", format: "plan",
		tasks: []string{
			"plan-001 done 999 [] Scaffold", "plan-002 todo 999 [] Store", "plan-003 todo 999 [plan-002] Serve",
		},
		skipped: []string{"Final verification", "Quotes survive a restart"},
		text:    []string{"> **Goal:** Serve quotes.", "- Create: `store.go`", "func TestLoad", "> Use no new"},
	},
	{
		file: "specs/001-quotes/tasks.md", format: "spec-kit",
		tasks: []string{
			"001-quotes-T001 done 999 [] Create the module",
			"001-quotes-T002 todo 999 [] Add a Makefile",
			"001-quotes-T003 todo 999 [] Add a linter config",
			"001-quotes-T004 todo 1 [001-quotes-T002 001-quotes-T003] Add the Quote type in quote.go",
			"001-quotes-T005 todo 1 [001-quotes-T001 001-quotes-T002 001-quotes-T003] " +
				"Add the store in store.go (depends on T001)",
			"001-quotes-T006 todo 1 [001-quotes-T003 001-quotes-T004 001-quotes-T005] " +
				"Serve /quotes in http.go (depends on T003-T005)",
			"001-quotes-T007 todo 999 [001-quotes-T006] Document the API",
		},
		skipped: []string{"Ask for a review"}, text: []string{"specs/001-quotes/tasks.md", "User Story 1"},
	},
	{
		file: ".taskmaster/tasks/tasks.json", format: "task-master",
		tasks: []string{
			"task-1 done 1 [] Scaffold", "task-2 todo 2 [task-1] Store",
			"task-3 todo 3 [task-2 task-1] Serve", "task-4 draft 999 [task-3] Search",
		},
		skipped: []string{"tag redesign", "subtask 2.3"},
		text: []string{
			"Use one JSON file.", "Round-trip", "- [x] 2.1 Load", "- [ ] 2.2 Save", "Write, then rename.",
		},
	},
	{
		file: ".beads/issues.jsonl", format: "beads",
		tasks: []string{
			"q-a1 done 0 [] Scaffold", "q-b2.1 todo 1 [q-a1] Load", "q-b2.2 todo 2 [q-a1] Save",
			"q-c3 todo 2 [q-b2.1 q-b2.2] Serve", "q-e5 blocked 3 [] Publish", "q-f6 draft 4 [] Search",
		},
		skipped: []string{"q-b2", "q-d4", "q-g7"},
		text:    []string{"One JSON file.", "Reads it back.", "All of persistence."},
	},
	{
		file: "prd.json", format: "ralph",
		tasks: []string{"US-001 todo 1 [] Scaffold", "US-002 done 2 [] Store", "US-003 todo 4 [US-001] Serve"},
		text:  []string{"As a reader", "- GET /quotes gives 200"},
	},
	{
		file: "agents.md", format: "tickets",
		tasks: []string{
			"TICKET-001 done 999 [] Scaffold",
			"TICKET-003 todo 999 [TICKET-001] Store quotes",
			"TICKET-002 human 999 [TICKET-003] Buy the domain (requires human)",
			"TICKET-004 todo 999 [TICKET-003] Serve human-readable errors",
			"TICKET-005 human 999 [TICKET-004] Get an API key",
			"TICKET-006 todo 999 [TICKET-002 TICKET-004] Deploy",
			"TICKET-007 done 999 [] Choose a licence",
			"TICKET-008 draft 999 [TICKET-006] Search",
		},
		skipped: []string{"tickets/TICKET-099-idea.md", "the rest of agents.md"},
		text:    []string{"Use one UTF-8 file.", "Sign up for a key."},
		checks:  []string{"go vet ./...", "go test ./...", `test -z "$(gofmt -l .)"`},
	},
}

func TestFormats(t *testing.T) {
	fsys := os.DirFS("testdata")
	windows := fstest.MapFS{}
	if err := fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := fs.ReadFile(fsys, name)
		if err == nil {
			utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
			data, err = utf16.NewEncoder().Bytes([]byte(strings.ReplaceAll(string(data), "\n", "\r\n")))
		}
		windows[name] = &fstest.MapFile{Data: data}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	for _, sample := range samples {
		t.Run(sample.format, func(t *testing.T) {
			r, tasks := run(t, fsys, sample.file, nil)
			expect(t, tasks, sample.tasks...)
			var skipped []string
			for _, s := range r.Skipped {
				skipped = append(skipped, s.Item)
			}
			sameLists := slices.Equal(skipped, sample.skipped) && slices.Equal(r.Checks, sample.checks)
			if r.Format != sample.format || !sameLists {
				t.Errorf("format %s, skipped %q, checks %q", r.Format, skipped, r.Checks)
			}
			for _, want := range sample.text {
				says := func(f File) bool { return strings.Contains(backlog.Body(f.Data), want) }
				if !slices.ContainsFunc(r.Files, says) {
					t.Errorf("no task says %q", want)
				}
			}
			again, _ := run(t, fsys, sample.file, tasks)
			if len(again.Files) > 0 || len(again.Skipped) != len(skipped)+len(tasks) {
				t.Errorf("a second import added %d files and skipped %v", len(again.Files), again.Skipped)
			}
			if other, _ := run(t, windows, sample.file, nil); !reflect.DeepEqual(other, r) {
				t.Errorf("saved by Notepad, it gives %+v", other)
			}
		})
	}
}

func TestSourceChanges(t *testing.T) {
	story := func(branch, title string) string {
		return fmt.Sprintf(`{"branchName":%q,"userStories":[{"id":"US-1","title":%q}]}`, branch, title)
	}
	for name, c := range map[string]struct {
		file, before, after string
		added               []string
	}{
		"reordered and grown": {
			"todo.md", "- [ ] a\n- [ ] b\n", "# New heading\n- [ ] b\n- [ ] c\n- [x] a\n",
			[]string{"todo-003 todo 999 [todo-002] c"},
		},
		"the same words under another heading": {
			"todo.md", "# B\n- [ ] test\n", "# A\n- [x] test\n# B\n- [ ] test\n",
			[]string{"todo-002 done 999 [] test"},
		},
		"renumbered": {
			"tasks.md", "- [ ] T1 a\n- [ ] T2 b\n",
			"- [ ] T1 a\n- [ ] T2 new\n- [ ] T3 b\n- [x] T4 c (depends on T3)\n",
			[]string{"T2-2 todo 999 [T1] new", "T4 done 999 [T2] c (depends on T3)"},
		},
		"joined, then ticked and renumbered": {
			"tasks.md", "- [ ] T1 Write a failing test\n- [ ] T2 a\n- [ ] T3 Commit\n",
			"- [ ] T1 new\n- [x] T2 Write a failing test\n- [x] T3 a\n- [ ] T4 Commit\n- [ ] T5 b (after T4)\n",
			[]string{"T1 todo 999 [] new", "T5 todo 999 [T2] b (after T4)"},
		},
		"a plan is renumbered": {
			"plan.md", "## Task 1: a\n- [ ] x\n", "## Task 1: b\n- [ ] x\n## Task 2: a\n- [ ] x\n",
			[]string{"plan-002 todo 999 [] b"},
		},
		"retitled":         {"prd.json", story("one", "a"), story("one", "b"), nil},
		"the next feature": {"prd.json", story("one", "a"), story("two", "a"), []string{"US-1-2 todo 999 [] a"}},
		"a dependency has left": {
			"issues.jsonl", `{"id":"a","title":"A"}`,
			`{"id":"b","title":"B","dependencies":[{"depends_on_id":"a","type":"blocks"}]}`,
			[]string{"b todo 2 [a] B"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, before := run(t, files(c.file, c.before), c.file, nil)
			_, after := run(t, files(c.file, c.after), c.file, before)
			expect(t, after[len(before):], c.added...)
			if r, _ := run(t, files(c.file, c.after), c.file, after); len(r.Files) > 0 {
				t.Errorf("a third import added %v", r.Files)
			}
		})
	}
}

func TestMovedSourceAndEditedTask(t *testing.T) {
	const list = "- [ ] a\n"
	_, tasks := run(t, files("todo.md", list), "todo.md", nil)
	if r, _ := run(t, files("docs/plan.md", list), "docs/plan.md", tasks); len(r.Files) != 0 {
		t.Error("a moved list was imported again")
	}
	if r, _ := run(t, files("todo.md", list, "plan.md", list), "plan.md", tasks); len(r.Files) != 1 {
		t.Error("another list was taken for the first")
	}
	tasks[0].Title = "a better title"
	r, _ := run(t, files("todo.md", "- [x] a\n"), "todo.md", tasks)
	if len(r.Files) != 0 || !strings.Contains(fmt.Sprint(r.Warnings), "todo-001 is done in todo.md") {
		t.Errorf("got %+v", r)
	}
}

func TestIDsAreFreeAndSafe(t *testing.T) {
	existing := []*backlog.Task{
		backlog.Parse("tasks/b.md", []byte("---\nid: A\ntitle: Unrelated\n---\n")),
		backlog.Parse("tasks/c.md", []byte("# Copied by hand\n")),
	}
	_, tasks := run(t, files("x.jsonl", `{"id":"a","title":"one"}
{"id":"b","title":"two","dependencies":[{"depends_on_id":"a","type":"blocks"},{"depends_on_id":"c","type":"blocks"}]}
{"id":"c","title":"Copied by hand"}
{"id":"../up here","title":"three\n---\nstatus: done"}
{"id":"README","title":"four"}
{"id":"???","title":"five"}`), "x.jsonl", existing)
	expect(t, tasks[2:], "a-2 todo 2 [] one", "b-2 todo 2 [a-2 c] two", "up-here todo 2 [] three --- status: done",
		"task-README todo 2 [] four", "x-001 todo 2 [] five")
}

func TestCurrentTag(t *testing.T) {
	const tags = `{"master":{"tasks":[{"id":1,"title":"a"}]},"ui":{"tasks":[{"id":1,"title":"b","status":"odd"}]}}`
	fsys := files("tm/state.json", `{"currentTag":"ui"}`, "tm/tasks/tasks.json", tags)
	_, tasks := run(t, fsys, "tm/tasks/tasks.json", nil)
	expect(t, tasks, "ui-1 draft 999 [] b")
	_, tasks = run(t, files("t.json", `{"tasks":[{"id":1,"title":"a"}]}`), "t.json", nil)
	expect(t, tasks, "task-1 todo 999 [] a")
}

func TestLaterDependencyMakesNoCycle(t *testing.T) {
	_, tasks := run(t, files("tasks.md", "- [ ] T1 a (depends on T3)\n- [ ] T2 b\n- [ ] T3 c\n"), "tasks.md", nil)
	expect(t, tasks, "T1 todo 999 [T3] a (depends on T3)", "T2 todo 999 [T1] b", "T3 todo 999 [] c")
}

func TestCycleInSourceWarns(t *testing.T) {
	const list = `{"tasks":[{"id":1,"dependencies":[2]},{"id":2,"dependencies":[1]}]}`
	r, err := Import(files("t.json", list), "t.json", nil)
	if err != nil || len(r.Files) != 2 || !strings.Contains(fmt.Sprint(r.Warnings), "task-1 -> task-2 -> task-1") {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestWidePhasesHaveLinearEdges(t *testing.T) {
	const phases, width = 4, 100
	var list strings.Builder
	for i := range phases * width {
		if i%width == 0 {
			fmt.Fprintf(&list, "## Phase %d\n", i/width)
		}
		fmt.Fprintf(&list, "- [ ] T%d [P] work\n", i)
	}
	_, tasks := run(t, files("tasks.md", list.String()), "tasks.md", nil)
	edges, before := 0, map[string]map[string]bool{}
	for i, task := range tasks {
		edges += len(task.DependsOn)
		before[task.ID] = map[string]bool{}
		for _, dep := range task.DependsOn {
			before[task.ID][dep] = true
			for id := range before[dep] {
				before[task.ID][id] = true
			}
		}
		got, want := len(before[task.ID]), i/width*width
		if got < want || got > want+1 {
			t.Fatalf("%s waits for %d tasks, want the %d of earlier phases", task.ID, got, want)
		}
	}
	if edges > 2*len(tasks) {
		t.Errorf("%d edges for %d tasks", edges, len(tasks))
	}
}

func TestVerificationKeepsShellState(t *testing.T) {
	got := verification(scan("# App\n## Checks\n```\ncd web\nnpm test\n```\n## Deploy\n```\nmake deploy\n```\n",
		namesTask))
	if want := []string{"set -e\ncd web\nnpm test"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSourcesAsPeopleTypeThem(t *testing.T) {
	const list = "- [ ]tight\n- [x ] loose\n- [✔️] ticked\n-\u00a0[\u00a0]\u00a0pasted\n" +
		"[ ] bare\n> - [ ] quoted\n- [a](link)\n[x]: link\n"
	_, tasks := run(t, files("a.md", list), "a.md", nil)
	expect(t, tasks, "a-001 todo 999 [] tight", "a-002 done 999 [] loose", "a-003 done 999 [] ticked",
		"a-004 todo 999 [a-001] pasted", "a-005 todo 999 [a-004] bare", "a-006 todo 999 [a-005] quoted")
	for _, opener := range []string{"<!--", "```"} {
		r, _ := run(t, files("a.md", "- [ ] a\n"+opener+"\n- [ ] b"), "a.md", nil)
		if !strings.Contains(fmt.Sprint(r.Warnings), "never closed") {
			t.Errorf("after %s the warnings are %q", opener, r.Warnings)
		}
	}
	const floats = `{"tasks":[{"id":3.0,"title":"a"},{"id":"10","title":"b","dependencies":[3.00]}]}`
	_, tasks = run(t, files("t.json", floats), "t.json", nil)
	expect(t, tasks, "task-3 todo 999 [] a", "task-10 todo 999 [task-3] b")
	const stories = `{"userStories":[{"id":1,"title":"a","passes":"True","priority":"n/a"}]}`
	r, tasks := run(t, files("prd.json", stories), "prd.json", nil)
	expect(t, tasks, "1 done 999 [] a")
	if !strings.Contains(fmt.Sprint(r.Warnings), `priority "n/a"`) {
		t.Errorf("the warnings are %q", r.Warnings)
	}
}

func TestTicketsAreNotDoneByWhatTheyDescribe(t *testing.T) {
	const order = "1. **T-1** — Show a ✅ when saved\n2. **T-2** — Report\n3. **T-3** — Old ✅\n" +
		"4. ✅ **T-4** — Older\n5. **T-5** ✅ Oldest\n"
	_, tasks := run(t, files("agents.md", order,
		"tickets/T-1.md", "# One\n", "tickets/T-2.md", "# Two\n## The reply\n- `status`: complete\n"), "agents.md", nil)
	expect(t, tasks, "T-1 todo 999 [] Show a ✅ when saved", "T-2 todo 999 [T-1] Report",
		"T-3 done 999 [] Old", "T-4 done 999 [] Older", "T-5 done 999 [] Oldest")
}

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"a.json", "{\n\"tasks\": [\n{,}]}", "a.json:3: invalid JSON"},
		{"a.jsonl", "", "the file is empty"},
		{"a.json", "[\n{}]", "JSON array"},
		{"a.json", `{"name": "app"}`, "found no tasks"},
		{"a.jsonl", "{\"id\":\"a\"}\n\n<<<<<<< HEAD\n", "a.jsonl:3: invalid JSON"},
		{"a.md", "Just prose.\n", "found no tasks"},
		{"a.md", "- [ ] a\n- [ ] caf\xe9\n", "a.md:2: invalid bytes"},
		{"agents.md", "1. **T-1** — a\n", "no tickets folder"},
		{"a.md", "- [ ] a\n  " + strings.Repeat("x", backlog.MaxTaskBytes), "limit of 1 MiB"},
	} {
		if _, err := Import(files(c[0], c[1]), c[0], nil); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, sample := range samples {
		data, err := os.ReadFile("testdata/" + sample.file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, content string) {
		fsys := files("list", content, "tickets/TICKET-003.md", content)
		r, err := Import(fsys, "list", nil)
		if err != nil {
			return
		}
		var tasks []*backlog.Task
		for _, file := range r.Files {
			task := backlog.Parse(file.Name, file.Data)
			tasks = append(tasks, task)
			if len(task.Problems) > 0 || !backlog.IsTaskFile(file.Name) {
				t.Fatalf("%s: %v", file.Name, task.Problems)
			}
		}
		if again, err := Import(fsys, "list", tasks); err != nil || len(again.Files) > 0 {
			t.Fatalf("a second import gave %+v, %v", again, err)
		}
	})
}
