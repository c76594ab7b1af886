package status

import (
	"slices"
	"testing"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/testkit/gittest"
	"autobuild/internal/testkit/projecttest"
	"autobuild/internal/workspace"
)

func TestRowsSayWhatToTypeNext(t *testing.T) {
	cases := []struct {
		id          string
		state       backlog.State
		cause       store.Cause
		next        string
		needsPerson bool
	}{
		{"a", backlog.StateTodo, "", "", false},
		{"b", backlog.StateBlocked, store.Question, `autobuild answer b "your answer"`, true},
		{"c", backlog.StateBlocked, store.Protected, "autobuild approve c", true},
		{"d", backlog.StateBlocked, store.ChecksFailed, "autobuild retry d", true},
		{"e", backlog.StateQueued, store.Complete, "autobuild run", false},
	}
	files := map[string]string{}
	for _, c := range cases {
		files["tasks/"+c.id+".md"] = projecttest.Task(c.id)
	}
	p := projecttest.New(t, files)
	for _, c := range cases {
		projecttest.Record(t, p, c.id, store.Verdict, func(r *store.Record) { r.Set(c.state, c.cause, "") })
	}
	overview, err := Read(t.Context(), p, false)
	gittest.Must(t, err)
	for i, c := range cases {
		row := overview.Tasks[i]
		if row.State != c.state || row.Next != c.next || row.NeedsPerson() != c.needsPerson {
			t.Errorf("got %+v, want %+v", row, c)
		}
	}
	if want := []Queued{{Task: "e", Stage: StageWaiting}}; !slices.Equal(overview.Queue, want) {
		t.Errorf("the queue is %+v", overview.Queue)
	}
}

func TestAnUncommittedEditChangesNoState(t *testing.T) {
	p := projecttest.New(t, map[string]string{"tasks/a.md": projecttest.Task("a")})
	gittest.Must(t, workspace.WriteFile(p.Path("tasks/a.md"), []byte(projecttest.Task("a", "status: done"))))
	overview, err := Read(t.Context(), p, true)
	gittest.Must(t, err)
	if row := overview.Tasks[0]; row.State != backlog.StateTodo || !row.Uncommitted {
		t.Errorf("got %+v", row)
	}
}

func TestFollowSeesANewRecord(t *testing.T) {
	p := projecttest.New(t, map[string]string{"tasks/a.md": projecttest.Task("a")})
	read := Follow(t.Context(), p)
	_, err := read()
	gittest.Must(t, err)
	projecttest.Record(t, p, "a", store.Verdict, func(r *store.Record) {
		r.Set(backlog.StateBlocked, store.GaveUp, "")
	})
	overview, err := read()
	gittest.Must(t, err)
	if got := overview.Tasks[0].State; got != backlog.StateBlocked {
		t.Errorf("got %s", got)
	}
}
