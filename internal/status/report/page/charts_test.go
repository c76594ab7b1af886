package page

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
)

func minute(n int) time.Time { return time.Date(2026, 1, 2, 12, n, 0, 0, time.Local) }

func TestTimelineReusesAFreeLane(t *testing.T) {
	session := func(id string, from, to int, cause store.Cause) *status.Detail {
		attempt := status.Attempt{Started: minute(from), Ended: minute(to), Cause: cause}
		return &status.Detail{Row: status.Row{ID: id}, Sessions: []status.Attempt{attempt}}
	}
	a := session("a", 0, 4, store.Complete)
	a.CheckRuns = []store.CheckRun{{Start: minute(4), End: minute(5), Passed: true}}
	worked := []*status.Detail{a, session("b", 2, 4, store.Complete), session("c", 6, 8, store.ChecksFailed)}
	timeline := newTimeline(worked, minute(10))
	var got []string
	for _, l := range timeline.Lanes {
		line := l.Name + ":"
		for _, s := range l.Spans {
			line += fmt.Sprintf(" %s %s %g+%g", s.Task, s.Outcome, s.Left, s.Width)
		}
		got = append(got, line)
	}
	want := []string{"Sessions: a done 0+50 c blocked 75+25", ": b done 25+25", "Checks: a done 50+12.5"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	wantTicks := []tick{{"12:00:00", 0}, {"12:02:00", 25}, {"12:04:00", 50}, {"12:06:00", 75}, {"12:08:00", 100}}
	if !slices.Equal(timeline.Ticks, wantTicks) {
		t.Errorf("got the ticks %v, want %v", timeline.Ticks, wantTicks)
	}
}

func TestGraphKeepsLooseTasksApart(t *testing.T) {
	tasks := []*backlog.Task{
		{ID: "a", Path: "a.md"},
		{ID: "b", Path: "b.md", DependsOn: []string{"a"}},
		{ID: "c", Path: "c.md", DependsOn: []string{"a"}},
		{ID: "d", Path: "d.md"},
	}
	s := &status.Overview{Snapshot: workspace.Snapshot{Backlog: backlog.New(tasks)}}
	for _, task := range tasks {
		s.Tasks = append(s.Tasks, status.Row{ID: task.ID})
	}
	g := newGraph(s)
	var got []string
	for _, n := range g.Nodes {
		got = append(got, fmt.Sprintf("%s %d,%d", n.ID, n.X, n.Y))
	}
	want := []string{"a 0,0", "b 194,0", "c 194,50"}
	if !slices.Equal(got, want) || g.Width != 352 || g.Height != 90 || len(g.Loose) != 1 {
		t.Errorf("got %q in %d by %d, and %d loose", got, g.Width, g.Height, len(g.Loose))
	}
	wantEdges := []string{"M158 20H158C182 20 170 20 194 20", "M158 20H158C182 20 170 70 194 70"}
	if !slices.Equal(g.Edges, wantEdges) {
		t.Errorf("got the edges %q, want %q", g.Edges, wantEdges)
	}
}
