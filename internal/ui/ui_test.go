package ui

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/status"
	"autobuild/reaper"
	"autobuild/session"
)

// expect checks all that draw writes to either stream. want starts on the line after its opening quote.
func expect(t *testing.T, draw func(*UI), want string) {
	t.Helper()
	var out strings.Builder
	draw(&UI{Out: &out, Err: &out})
	want = strings.TrimPrefix(want, "\n")
	if out.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", out.String(), want)
	}
}

func TestPaint(t *testing.T) {
	for _, tc := range []struct{ got, want string }{
		{palette(true).paint(bold, "a"), "\x1b[1ma\x1b[m"},
		{palette(true).paint(faint, "a"), "\x1b[2ma\x1b[m"},
		{palette(true).paint(red, "a"), "\x1b[31ma\x1b[m"},
		{palette(true).paint(green, "a"), "\x1b[32ma\x1b[m"},
		{palette(true).paint(yellow, "a"), "\x1b[33ma\x1b[m"},
		{palette(true).paint(cyan, "a"), "\x1b[36ma\x1b[m"},
		{palette(true).paint(plain, "a"), "a"},
		{palette(true).paint(red, ""), ""},
		{palette(false).paint(red, "a"), "a"},
	} {
		if tc.got != tc.want {
			t.Errorf("got %q, want %q", tc.got, tc.want)
		}
	}
}

func TestProgressIsOneHarmlessLineEach(t *testing.T) {
	at := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	expect(t, func(u *UI) {
		u.Log(event.Event{Time: at, Kind: event.Landed, Task: "a", Message: "two\nlines\x1b]0;x"})
		u.Log(event.Event{Time: at, Kind: event.Halted, Message: "base is red"})
		u.Log(event.Event{Kind: event.Warning, Task: "a", Message: "slow"})
		u.Log(event.Event{Kind: event.Warning, Message: "slow"})
		u.Error(errors.New("first\n\nsecond"))
	}, `
03:04:05  a  two lines␛]0;x
03:04:05  halting: base is red
warning: a: slow
warning: slow
error: first
error: second
`)
}

func TestAskLeavesTheNextAnswerUnread(t *testing.T) {
	u := &UI{In: strings.NewReader("one\ntwo"), Err: io.Discard}
	for _, want := range []string{"one", "two", ""} {
		if got := u.Ask(t.Context(), "", "Which?"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestConfirm(t *testing.T) {
	for answer, want := range map[string]bool{"y\n": true, "YES\r\n": true, "\n": false, "yep\n": false, "": false} {
		u := &UI{In: strings.NewReader(answer), Err: io.Discard}
		if got := u.Confirm("Sure?"); got != want {
			t.Errorf("%q: got %v, want %v", answer, got, want)
		}
	}
}

func TestStatus(t *testing.T) {
	s := &status.Overview{
		Base: "main",
		Tasks: []status.Row{
			{ID: "a", Title: "日本語", State: backlog.StateReview, Branch: "autobuild/a"},
			{ID: "b-2", Title: "Second", State: backlog.StateBlocked, Reason: "checks\nfailed"},
		},
		Counts:  map[backlog.State]int{backlog.StateBlocked: 1, backlog.StateReview: 1},
		Run:     &status.Run{Sessions: 2, CostUSD: 1, BudgetUSD: 5},
		CarryOn: "autobuild run",
	}
	const want = `
a    review   日本語  on autobuild/a
b-2  blocked  Second  checks failed

2 tasks on main: 1 review, 1 blocked
A run was cut short (2 sessions, $1.00 of $5.00); carry on with: autobuild run
Next: autobuild show b-2
`
	expect(t, func(u *UI) { u.Status(s) }, want)
	// With nothing running, watching is the status once.
	expect(t, func(u *UI) {
		if err := u.Watch(func() (*status.Overview, error) { return s, nil }, false); err != nil {
			t.Error(err)
		}
	}, want)
}

func TestGraph(t *testing.T) {
	g := &status.Graph{
		Tasks: []status.Node{
			{ID: "a", Title: `"A"`, State: backlog.StateDone, Parent: -1},
			{ID: "b", Title: "B", State: backlog.StateTodo, Parent: 0, Needs: []int{0}, Critical: true},
			{ID: "c", Title: "C", State: backlog.StateWaiting, Parent: 1, Needs: []int{0, 1}, Critical: true},
			{ID: "d", Title: "D", State: backlog.StateTodo, Parent: 0, Needs: []int{0}},
		},
		CriticalPath: []string{"b", "c"},
	}
	as := func(format string) func(*UI) {
		return func(u *UI) {
			if err := u.Graph(g, format); err != nil {
				t.Error(err)
			}
		}
	}
	expect(t, as("tree"), `
a  done  "A"
├─ b  todo  B
│  └─ c  waiting  C  (also after a)
└─ d  todo  D

Critical path (2 tasks): b -> c
`)
	g.Tasks = g.Tasks[:2]
	expect(t, as("mermaid"), `
flowchart TD
  classDef critical stroke-width:3px
  n0["a (done)<br>#34;A#34;"]
  n1["b (todo)<br>B"]:::critical
  n0 --> n1
`)
	expect(t, as("dot"), `
digraph tasks {
  node [shape=box];
  n0 [label="a (done)\n\"A\""];
  n1 [label="b (todo)\nB", penwidth=3];
  n0 -> n1;
}
`)
}

func TestDetail(t *testing.T) {
	start := time.Date(2026, 1, 2, 3, 4, 0, 0, time.Local)
	d := &status.Detail{
		Row:      status.Row{ID: "a", Title: "First", State: backlog.StateTodo, Attempts: 1, CostUSD: 0.5},
		Files:    []string{"x.go", "y.go"},
		Evidence: "FAIL\n",
		Sessions: []status.Attempt{
			{Number: 1, Started: start, Ended: start.Add(time.Minute), Cause: store.Stopped, Reason: "by you"},
		},
	}
	expect(t, func(u *UI) { u.Detail(d) }, `
a First
  state         todo
  paths         x.go
                y.go

What failed
  │ FAIL

Sessions (1 attempt, $0.50)
  1  Jan  2 03:04   1m00s  no cost reported  stopped: by you

Log:  autobuild logs a
Next: autobuild run a
`)
}

func TestTranscriptLetsNoTextPassForATitle(t *testing.T) {
	dir := t.TempDir()
	for name, log := range map[string]string{
		session.StreamFile: "\x1b[31mChecks\x1b[0m\n\nno line break",
		reaper.CheckLog:    "ok\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(log), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, func(u *UI) {
		if err := Transcript(u.Out, "command", dir); err != nil {
			t.Error(err)
		}
	}, `
Session
  Checks

  no line break

Checks
  ok
`)
}
