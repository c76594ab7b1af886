package status

import (
	"strings"
	"testing"

	"autobuild/backlog"
	"autobuild/internal/testkit/projecttest"
)

// graphOf takes tasks written as "id" or "id:dependency,dependency". The task x is done.
func graphOf(tasks string) *Graph {
	s := &Overview{}
	var parsed []*backlog.Task
	for task := range strings.FieldsSeq(tasks) {
		id, needs, _ := strings.Cut(task, ":")
		parsed = append(parsed, backlog.Parse(id+".md", []byte(projecttest.Task(id, "depends_on: ["+needs+"]"))))
	}
	s.Snapshot.Backlog = backlog.New(parsed)
	for _, t := range s.Snapshot.Tasks {
		row := Row{ID: t.ID, State: backlog.StateTodo}
		if t.ID == "x" {
			row.State = backlog.StateDone
		}
		s.Tasks = append(s.Tasks, row)
	}
	return s.Graph()
}

func TestCriticalPath(t *testing.T) {
	for tasks, want := range map[string]string{
		"":                "",
		"x":               "",
		"a b":             "a",
		"a b:a c:a,b d:a": "a b c",
		"a:x b:a x":       "a b",
		"a:b b:a":         "b a",
	} {
		if got := strings.Join(graphOf(tasks).CriticalPath, " "); got != want {
			t.Errorf("%q: got %q, want %q", tasks, got, want)
		}
	}
}

func TestParentIsTheDeepestDependency(t *testing.T) {
	g := graphOf("a b:a c:a,b")
	for i, want := range []int{-1, 0, 1} {
		if got := g.Tasks[i].Parent; got != want {
			t.Errorf("%s: got %d, want %d", g.Tasks[i].ID, got, want)
		}
	}
}
