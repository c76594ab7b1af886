package live

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
)

var now = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

// overview is the status of an active run with two slots. The rows are in the order of their ids.
func overview(rows ...status.Row) *status.Overview {
	var tasks []*backlog.Task
	for _, row := range rows {
		tasks = append(tasks, &backlog.Task{ID: row.ID, Path: row.ID + ".md", DependsOn: row.DependsOn})
	}
	return &status.Overview{
		Base:     "main",
		Mode:     "auto-merge",
		Tasks:    rows,
		Snapshot: workspace.Snapshot{Backlog: backlog.New(tasks)},
		Run:      &status.Run{ID: "r", Active: true, Started: now.Add(-time.Hour), Parallel: 2, Sessions: 2},
	}
}

func task(id string, state backlog.State, dependsOn ...string) status.Row {
	return status.Row{ID: id, Title: "Task " + id, State: state, DependsOn: dependsOn}
}

// worked gives a task one session, which began so long ago and, unless it still runs, took ten minutes.
func worked(row status.Row, ago time.Duration) status.Row {
	r := &store.Record{Time: now.Add(-ago)}
	r.Attempts = 1
	r.Session.Start = r.Time
	if row.State != backlog.StateInProgress {
		r.Session.End = r.Time.Add(10 * time.Minute)
	}
	row.Record = r
	return row
}

func TestMeasure(t *testing.T) {
	const todo, waiting = backlog.StateTodo, backlog.StateWaiting
	finished := worked(task("a", backlog.StateDone), 30*time.Minute)
	for name, tc := range map[string]struct {
		rows []status.Row
		want progress
	}{
		"nothing to go by": {[]status.Row{task("a", todo)}, progress{total: 1}},
		"slots share the work": {
			[]status.Row{finished, task("b", todo), task("c", todo), task("d", todo)},
			progress{total: 4, finished: 1, left: 15 * time.Minute},
		},
		"a chain cannot be shared": {
			[]status.Row{finished, task("b", todo), task("c", waiting, "b"), task("d", waiting, "c")},
			progress{total: 4, finished: 1, left: 30 * time.Minute},
		},
		"what waits on a failure is stuck": {
			[]status.Row{task("a", backlog.StateBlocked), task("b", waiting, "a"), task("c", backlog.StateHeld)},
			progress{total: 2, stuck: 2},
		},
		"an earlier run gives only its pace": {
			[]status.Row{
				worked(task("a", backlog.StateDone), 2*time.Hour),
				worked(task("b", backlog.StateInProgress), 4*time.Minute),
			},
			progress{total: 1, underway: 1, left: 6 * time.Minute},
		},
	} {
		if got := measure(overview(tc.rows...), now); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}

func TestShareRowsFavoursWhatIsHappening(t *testing.T) {
	sections := []section{{kind: running, size: 4}, {kind: upNext, size: 9}, {kind: done, size: 2}}
	for room, want := range map[int]string{
		4:  "[1 1 1] -2",
		8:  "[3 1 1] 0",
		12: "[4 3 2] 0",
		20: "[4 9 2] 2",
	} {
		if got := fmt.Sprint(shareRows(sections, room)); got != want {
			t.Errorf("in %d lines: got %s, want %s", room, got, want)
		}
	}
}

func sampleModel() *model {
	blocked := task("c", backlog.StateBlocked)
	blocked.Reason = "checks\nfailed"
	s := overview(
		worked(task("a", backlog.StateDone), 30*time.Minute),
		worked(task("b", backlog.StateInProgress), 4*time.Minute),
		blocked,
		task("d", backlog.StateTodo),
	)
	s.Sessions = []status.LiveSession{{Task: "b", Attempt: 1, Started: now.Add(-4 * time.Minute), CostUSD: 0.5}}
	return &model{board: newBoard(s, now), width: 50, height: 19}
}

func TestDrawList(t *testing.T) {
	const want = `
 autobuild  main · auto-merge       running 1h00m
 ━━━━━────────────────  1 of 4 finished · about 10m left
 $0.50 · 2 sessions
──────────────────────────────────────────────────
 Running 1
▌ ● b  Task b          #1  4m00s  $0.50  starting

 Needs you 1
  ! c  Task c          checks failed

 Up next 1
  ○ d  Task d          ready

 Done 1
  ✓ a  Task a          #1 10m00s
──────────────────────────────────────────────────
 Task b

 ↑↓ select  enter details  l log  s stop  q quit`
	var got string
	for _, line := range sampleModel().drawList(now) {
		got += "\n" + strings.TrimRight(ansi.Strip(line), " ")
	}
	if got != want {
		t.Errorf("got:%s\nwant:%s", got, want)
	}
}

func TestKeysOnTheList(t *testing.T) {
	type state struct{ selected, confirmStop, notice string }
	for keys, want := range map[string]state{
		"j j":   {selected: "d"},
		"k":     {selected: "b"},
		"G":     {selected: "a"},
		"G tab": {selected: "b"},
		"s":     {selected: "b", confirmStop: "b"},
		"s j":   {selected: "b"},
		"s q":   {selected: "b"},
		"r":     {selected: "b", notice: "b is in-progress, so there is nothing to retry"},
		"tab s": {selected: "c", notice: "c is blocked, so there is nothing to stop"},
	} {
		m := sampleModel()
		for key := range strings.FieldsSeq(keys) {
			if m.press(key) != nil {
				t.Errorf("%s: %s started a command", keys, key)
			}
		}
		if got := (state{m.selected, m.confirmStop, m.notice}); got != want {
			t.Errorf("%s: got %+v, want %+v", keys, got, want)
		}
	}
}

func TestCtrlCInterruptsARunAndClosesAnyOtherView(t *testing.T) {
	m := sampleModel()
	if cmd := m.press("ctrl+c"); cmd == nil || cmd() != tea.Quit() {
		t.Error("a view of another's run stays open")
	}
	calls := 0
	m.interrupt = func() { calls++ }
	if cmd := m.press("ctrl+c"); cmd != nil || calls != 1 {
		t.Errorf("the run's own view: %d interrupts, closed: %v", calls, cmd != nil)
	}
}

func TestALongLineGoesOnUnderItsValue(t *testing.T) {
	got := wrapLine("  why  one two three four five six seven", 28)
	want := []string{"  why  one two three four", "       five six seven"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALogStaysAtItsEndUntilScrolledAway(t *testing.T) {
	const height = 4
	p := &page{log: true, follow: true}
	for i, step := range []struct{ lines, by, wantTop int }{
		{10, 0, 6}, {12, 0, 8}, {12, -1, 7}, {20, 0, 7}, {20, 99, 16}, {21, 0, 17},
	} {
		p.lines = make([]string, step.lines)
		p.scroll(step.by, height)
		if p.top != step.wantTop {
			t.Errorf("step %d: the top is line %d, want %d", i, p.top, step.wantTop)
		}
	}
}
