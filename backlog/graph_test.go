package backlog

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// graphOf makes tasks from "id dependency...". An id that ends in ! is done.
func graphOf(specs ...string) (tasks []*Task) {
	for _, spec := range specs {
		words := strings.Fields(spec)
		id, done := strings.CutSuffix(words[0], "!")
		t := &Task{ID: id, Path: id + ".md", Status: Todo, DependsOn: words[1:], IDLine: 2, DependsOnLine: 3}
		if done {
			t.Status = Done
		}
		tasks = append(tasks, t)
	}
	return tasks
}

func longChain(n int, first string) []*Task {
	specs := []string{"task-0 " + first}
	for i := 1; i < n; i++ {
		specs = append(specs, fmt.Sprintf("task-%d task-%d", i, i-1))
	}
	return graphOf(specs...)
}

func TestNaturalOrder(t *testing.T) {
	want := []string{"1.2", "1.10", "8", "010", "task-2", "Task-2-f1", "TASK-10", "task-99999999999999999999999"}
	tasks := graphOf(want...)
	slices.Reverse(tasks)
	b := New(tasks)
	for i, id := range want {
		if at, ok := b.Index(strings.ToUpper(id)); !ok || at != i {
			t.Errorf("%s is at %d, want %d", id, at, i)
		}
	}
	if tasks[0].ID != want[len(want)-1] {
		t.Error("New reordered its argument")
	}
}

func TestGraphProblems(t *testing.T) {
	b := New(graphOf(
		"a b", "b c", "c A", "behind a", "self self", "dup", "DUP!",
		"typo behnid", "old! gone loop", "loop old", "fine",
	))
	var got, invalid []string
	for _, p := range b.Problems() {
		got = append(got, fmt.Sprintf("%s:%d %s %v", p.Path, p.Line, p.Message, p.Warning))
	}
	want := []string{
		"a.md:3 dependency cycle: a -> b -> c -> a false",
		`dup.md:2 duplicate id "dup": DUP.md has it too false`,
		`old.md:3 unknown dependency "gone" true`,
		"self.md:3 dependency cycle: self -> self false",
		`typo.md:3 unknown dependency "behnid" false`,
	}
	if !slices.Equal(got, want) || !strings.Contains(b.Problems()[4].Fix, `"behind"`) {
		t.Errorf("got %q", b.Problems())
	}
	for i, task := range b.Tasks {
		if len(b.problems[i]) > 0 {
			invalid = append(invalid, task.ID)
		}
	}
	if got := strings.Join(invalid, " "); got != "a b c DUP dup self typo" {
		t.Errorf("invalid: %s", got)
	}
}

// The graph is compared with a slow, plain account of the same thing.
func TestGraphAgainstReachability(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 8).Draw(t, "n")
		var specs []string
		for i := range n {
			deps := rapid.SliceOfN(rapid.IntRange(0, n-1), 0, 2).Draw(t, "deps")
			done := rapid.SampledFrom([]string{" ", " ", "! "}).Draw(t, "done")
			specs = append(specs, fmt.Sprint(i, done, strings.Trim(fmt.Sprint(deps), "[]")))
		}
		tasks := graphOf(specs...)
		b := New(tasks)
		if !reflect.DeepEqual(tasks, graphOf(specs...)) || len(b.topo) != n {
			t.Fatalf("tasks changed, or topo is %v", b.topo)
		}
		var reaches func(from, to, steps int) bool
		reaches = func(from, to, steps int) bool {
			return steps > 0 && b.Tasks[from].Status != Done &&
				slices.ContainsFunc(b.deps[from], func(d int) bool { return d == to || reaches(d, to, steps-1) })
		}
		var height func(int) int
		height = func(i int) (h int) {
			for _, d := range b.dependents[i] {
				if b.Tasks[d].Status != Done {
					h = max(h, 1+height(d))
				}
			}
			return h
		}
		for i, task := range b.Tasks {
			if reaches(i, i, n) != (len(b.problems[i]) > 0) {
				t.Fatalf("task %d has problems %v", i, b.problems[i])
			}
			if len(b.all) > 0 {
				continue
			}
			later := func(d int) bool { return slices.Index(b.topo, d) > slices.Index(b.topo, i) }
			if task.Status != Done && slices.ContainsFunc(b.deps[i], later) {
				t.Fatalf("%d comes before a dependency in %v", i, b.topo)
			}
			if b.height[i] != height(i) {
				t.Fatalf("height of %d is %d, want %d", i, b.height[i], height(i))
			}
		}
	})
}

func TestLargeGraphs(t *testing.T) {
	tasks := longChain(MaxTasks, "")
	if b := New(tasks); b.height[0] != MaxTasks-1 || len(b.Problems()) > 0 {
		t.Errorf("chain: height %d, %d problems", b.height[0], len(b.Problems()))
	}
	tasks[0].DependsOn = []string{"task-99999"}
	got := New(append(tasks, graphOf("extra")...)).Problems()
	const ringEnd = "(99981 more) -> task-1 -> task-0"
	if len(got) != 2 || !strings.Contains(got[0].Message, "limit of 100000") ||
		!strings.HasSuffix(got[1].Message, ringEnd) {
		t.Errorf("ring: %.500q", got[:min(len(got), 3)])
	}
	tasks = tasks[:5000]
	for _, task := range tasks {
		task.DependsOn = []string{"task-4000x"}
	}
	if got := New(tasks).Problems(); len(got) != 5000 || !strings.Contains(got[4999].Fix, `"task-4000"`) {
		t.Errorf("unknown: %d problems, ending %v", len(got), got[len(got)-1])
	}
}

func TestOverlap(t *testing.T) {
	for want, pairs := range map[bool][]string{
		true: {
			"db DB", "src src/a.go", "./src/ src/x/*.go", "src/*.go src/a.go", "*.go cmd/x/main.go",
			"src/** src/a/b", "**/*.go docs", "a/x* a/*y", "{a/b,c}/d a/b/d", "web/*.{js,css} web/a.css",
			". a", `src\a src/a`, "app/[id]/x app/[id]/x",
		},
		false: {
			"db api", "src src2", "src/*.go src/a.md", "*.go *.md", "**/*.go README.md",
			"src/** docs/**", "a/x* a/y*", "web/*.{js,css} web/a.go",
		},
	} {
		for _, pair := range pairs {
			x, y, _ := strings.Cut(pair, " ")
			a, b := &Task{Touches: []string{x}}, &Task{Touches: []string{y}}
			if Overlap(a, b) != want || Overlap(b, a) != want || Overlap(a, &Task{}) {
				t.Errorf("%s: want %v", pair, want)
			}
		}
	}
}

func BenchmarkNew10000(b *testing.B) {
	tasks := longChain(10_000, "")
	slices.SortFunc(tasks, func(x, y *Task) int { return strings.Compare(x.Path, y.Path) }) // as git lists them
	b.ReportAllocs()
	for b.Loop() {
		New(tasks)
	}
}
