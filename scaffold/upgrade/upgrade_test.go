package upgrade

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"autobuild/backlog"
	"autobuild/backlog/store"
)

func TestSetState(t *testing.T) {
	for _, tc := range []struct {
		status   backlog.Status
		complete bool
		state    backlog.State
		cause    store.Cause
	}{
		{status: backlog.Done, state: backlog.StateQueued, cause: store.Complete},
		{status: backlog.Todo, complete: true, state: backlog.StateQueued, cause: store.Complete},
		{status: backlog.Todo, state: backlog.StateTodo, cause: store.Stopped},
		{status: backlog.Blocked, complete: true, state: backlog.StateBlocked, cause: store.GaveUp},
		{status: backlog.Timeout, state: backlog.StateTimeout, cause: store.GaveUp},
		{status: backlog.Draft, complete: true, state: backlog.StateTodo, cause: store.Stopped},
	} {
		r := &store.Record{Task: "a"}
		setState(r, tc.status, tc.complete)
		if r.State != tc.state || r.Cause != tc.cause {
			t.Errorf("%+v: got %s and %s", tc, r.State, r.Cause)
		}
	}
}

func TestWhichBranchesMayBePythons(t *testing.T) {
	record := func(seq int, summary string) *store.Record {
		r := &store.Record{Seq: seq}
		r.Summary = summary
		return r
	}
	for name, tc := range map[string]struct {
		status              backlog.Status
		record              *store.Record
		withFiles, withNone bool // the answers with and without the Python program's files
	}{
		"no record, to do":      {status: backlog.Todo, withFiles: true},
		"no record, done":       {status: backlog.Done, withFiles: true, withNone: true},
		"our own work":          {status: backlog.Done, record: record(1, "Other")},
		"half taken over":       {status: backlog.Done, record: record(1, takeoverSummary), withFiles: true},
		"wholly taken over":     {status: backlog.Todo, record: record(1, takeoverSummary)},
		"worked on by us since": {status: backlog.Done, record: record(2, takeoverSummary)},
	} {
		b := &branch{task: &backlog.Task{Status: tc.status}, record: tc.record}
		withFiles, withNone := b.mayBePythons(true), b.mayBePythons(false)
		if withFiles != tc.withFiles || withNone != tc.withNone {
			t.Errorf("%s: got %v and %v, want %v and %v", name, withFiles, withNone, tc.withFiles, tc.withNone)
		}
	}
}

func TestOnlyTheLatestSessionCounts(t *testing.T) {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"1/meta.json":   file(`{"task": "a"}`),
		"1/result.json": file(`{"status": "COMPLETE"}`),
		"2/meta.json":   file(`{"task": "a"}`),
		"3/meta.json":   file(`{"task": "b"}`),
		"3/result.json": file(`{"status": "COMPLETE"} and more words`),
		"4/meta.json":   file(`{"task": "c"}`),
		"4/result.json": file(`{"status": "COMPL`),
	})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]bool{"a": false, "b": true, "c": false}
	if got := reportedComplete(dir); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMarkTodoKeepsTheTextAndTheMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.md")
	if err := os.WriteFile(path, []byte("---\nid: a\nstatus: done\n---\nBody\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := markTodo(path); err != nil {
		t.Fatal(err)
	}
	if data, err := os.ReadFile(path); string(data) != "---\nid: a\nstatus: todo\n---\nBody\n" {
		t.Errorf("got %q, %v", data, err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v; want the mode 0600", info, err)
	}
}
