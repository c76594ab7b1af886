package report

import (
	"testing"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
	"autobuild/internal/workspace"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.Local)

func minute(n int) time.Time { return noon.Add(time.Duration(n) * time.Minute) }

// change is the work of one attempt.
func change(id string, files ...status.FileChange) *status.Detail {
	diff := &status.DiffSize{Files: len(files), ByFile: files}
	for _, f := range files {
		diff.Added += f.Added
		diff.Deleted += f.Deleted
	}
	row := status.Row{ID: id, Title: "Task " + id, State: backlog.StateDone, Attempts: 1}
	row.Task = &backlog.Task{ID: id}
	return &status.Detail{Row: row, Diff: diff, LandedAt: noon}
}

// sample covers the time since noon, in which a and b landed and c failed.
func sample() *Report {
	a := change("a", status.FileChange{Path: "a_test.go", Added: 5})
	a.Landed = "aaaaaaaa0000"
	a.Sessions = []status.Attempt{
		{Number: 1, Started: minute(-60), Ended: minute(-50), Cause: store.Stopped, CostUSD: 8},
		{Number: 2, Started: minute(0), Ended: minute(4), Cause: store.Complete, CostUSD: 1},
	}
	a.CheckRuns = []store.CheckRun{{Start: minute(4), End: minute(5), Passed: true}}
	b := change("b", status.FileChange{Path: "b.go", Added: 2, Deleted: 1})
	b.Landed = "bbbbbbbb0000"
	b.Sessions = []status.Attempt{{Number: 1, Started: minute(2), Ended: minute(4), Cause: store.Complete, CostUSD: 2}}
	b.CheckRuns = []store.CheckRun{{Start: minute(4), End: minute(5), Passed: true, Shared: true}}
	c := &status.Detail{
		Row:      status.Row{ID: "c", Title: "Task c", State: backlog.StateBlocked, Reason: "red"},
		Evidence: "```\n",
		Sessions: []status.Attempt{{Number: 1, Started: minute(6), Ended: minute(8), Cause: store.ChecksFailed}},
	}
	c.Task = &backlog.Task{ID: "c"}
	c.Next = "autobuild retry c"
	rows := []status.Row{
		a.Row,
		{ID: "a-f1", Title: "More", State: backlog.StateTodo, DependsOn: []string{"a"}},
		{ID: "a-fix", State: backlog.StateTodo, DependsOn: []string{"a"}},
		b.Row,
		c.Row,
	}
	var tasks []*backlog.Task
	for i, row := range rows {
		rows[i].Task = &backlog.Task{ID: row.ID, Path: row.ID + ".md", DependsOn: row.DependsOn}
		tasks = append(tasks, rows[i].Task)
	}
	r := newReport(&status.Overview{
		Base:     "main",
		Tasks:    rows,
		Counts:   map[backlog.State]int{backlog.StateDone: 2},
		Snapshot: workspace.Snapshot{Backlog: backlog.New(tasks)},
	}, Scope{Since: noon}, minute(10))
	r.fill([]*review.Item{{Detail: a}, {Detail: b}, {Detail: c, Stage: review.Waiting}})
	return r
}

func TestProse(t *testing.T) {
	for s, want := range map[string]string{
		"a | *b*\n<c>":     `a \| \*b\* \<c\>`,
		"[a](https://b)":   `\[a\](https\://b)`,
		"@you #1 www.a.io": "@\u2060you #\u20601 www\u2060.a.io",
	} {
		if got := prose(s); got != want {
			t.Errorf("prose(%q) = %q, want %q", s, got, want)
		}
	}
}
