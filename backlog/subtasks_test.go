package backlog

import (
	"slices"
	"strings"
	"testing"
)

func TestParentsAndSubtasks(t *testing.T) {
	// The part of an id before its last dot names its parent.
	cases := map[string]struct{ tasks, ready string }{
		"nested":                            {"p, p.1, p.1.1, p.2!", "p.1.1"},
		"all subtasks are done":             {"p, p.1!", "p"},
		"the parent has a dependency":       {"p x, p.1, p.1.1, x", "x"},
		"that dependency is done":           {"p x, p.1, x!", "p.1"},
		"that dependency needs a subtask":   {"p x, p.1, p.2, x p.1", "p.1"},
		"the parent names a subtask":        {"p p.1, p.1, p.2", "p.1 p.2"},
		"a subtask depends on its parent":   {"p, p.1 p, p.2 p.1", "p"},
		"the parent is done":                {"p! x, p.1, x", "p.1 x"},
		"the parent is gone from the board": {"p.1", "p.1"},
	}
	for name, c := range cases {
		tasks := graphOf(strings.Split(c.tasks, ",")...)
		for _, task := range tasks {
			task.Parent = task.ID[:max(0, strings.LastIndex(task.ID, "."))]
		}
		b := New(tasks)
		var ready []string
		for i, standing := range b.Standings(func(*Task) Progress { return Progress{} }) {
			if standing.State == StateTodo {
				ready = append(ready, b.Tasks[i].ID)
			}
		}
		if !slices.Equal(ready, strings.Fields(c.ready)) || len(b.Problems()) > 0 {
			t.Errorf("%s: %v are ready, not %s; problems: %v", name, ready, c.ready, b.Problems())
		}
	}
}

func TestTheKeysForSubtasksCanBeSpelledAsOthersCan(t *testing.T) {
	task := Parse("a.md", []byte("---\nparentTaskId: p\nSubtasks: [b]\n---\n"))
	if task.Parent != "p" || !slices.Equal(task.Subtasks, []string{"b"}) {
		t.Errorf("got %+v", task)
	}
}
