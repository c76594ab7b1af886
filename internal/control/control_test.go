package control

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/status"
	"autobuild/internal/testkit/gittest"
	"autobuild/internal/testkit/projecttest"
	"autobuild/internal/workspace"
)

// newProject has the tasks open, landed and held.
func newProject(t *testing.T) *workspace.Project {
	t.Helper()
	return projecttest.New(t, map[string]string{
		"tasks/open.md":   projecttest.Task("open"),
		"tasks/landed.md": projecttest.Task("landed", "status: done"),
		"tasks/held.md":   projecttest.Task("held", "status: blocked"),
	})
}

func rowOf(t *testing.T, p *workspace.Project, task string) status.Row {
	t.Helper()
	overview, err := status.Read(t.Context(), p, false)
	gittest.Must(t, err)
	row, err := overview.Row(task)
	gittest.Must(t, err)
	return row
}

func wantRefusal(t *testing.T, err error, message string) {
	t.Helper()
	if _, refused := errors.AsType[workspace.Refusal](err); !refused || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v, want a refusal with %q", err, message)
	}
}

func TestStopHoldsATaskUntilItIsRetried(t *testing.T) {
	p := newProject(t)
	before := rowOf(t, p, "open")
	gittest.Must(t, StopTask(t.Context(), p, before))
	stopped := rowOf(t, p, "open")
	if stopped.State != backlog.StateHeld || stopped.Next != "autobuild retry open" {
		t.Fatalf("after a stop: %+v", stopped)
	}
	wantRefusal(t, Retry(p, before, "", false), "has just moved on")

	gittest.Must(t, Retry(p, stopped, " Use the cache \n", false))
	retried := rowOf(t, p, "open")
	if retried.State != backlog.StateTodo || !slices.Equal(retried.Record.Notes, []string{"Use the cache"}) {
		t.Errorf("after a retry: %s, with the notes %q", retried.State, retried.Record.Notes)
	}
}

func TestAnswerQuotesTheQuestion(t *testing.T) {
	p := newProject(t)
	projecttest.Record(t, p, "open", store.Verdict, func(r *store.Record) {
		r.Set(backlog.StateBlocked, store.Question, "Which port?")
	})
	asking := rowOf(t, p, "open")
	wantRefusal(t, Answer(p, asking, " "), "the answer is empty")
	_, err := Approve(t.Context(), p, asking)
	wantRefusal(t, err, "has no work to approve")

	gittest.Must(t, Answer(p, asking, "8080"))
	want := []string{"A session asked: Which port?\nThe answer: 8080"}
	if got := rowOf(t, p, "open").Record.Notes; !slices.Equal(got, want) {
		t.Errorf("the notes are %q", got)
	}
}

func TestActionsRefuseTheWrongState(t *testing.T) {
	p := newProject(t)
	open, landed := rowOf(t, p, "open"), rowOf(t, p, "landed")
	base, err := p.Snapshot()
	gittest.Must(t, err)

	wantRefusal(t, Retry(p, landed, "", false), "nothing to retry")
	wantRefusal(t, Retry(p, rowOf(t, p, "held"), "", false), "held by its file")
	wantRefusal(t, Retry(p, open, strings.Repeat("x", noteLimit+1), false), "longer than 16 KiB")
	wantRefusal(t, Answer(p, open, "yes"), "nothing to answer")
	wantRefusal(t, StopTask(t.Context(), p, landed), "nothing to stop")
	_, err = Approve(t.Context(), p, open)
	wantRefusal(t, err, "nothing to approve")
	_, err = UndoAll(t.Context(), p, base, []status.Row{open})
	wantRefusal(t, err, "nothing to undo")
	_, err = UndoAll(t.Context(), p, base, []status.Row{landed})
	wantRefusal(t, err, "autobuild did not land landed on main")
}

func TestCleanTakesUnlandedWorkOnlyWithAll(t *testing.T) {
	p := newProject(t)
	gittest.Must(t, StopTask(t.Context(), p, rowOf(t, p, "open")))
	var logs []string
	for _, name := range []string{"landed-1", "landed-1.judge-ab-1", "landed" + store.VerifyMark + "ab-1", "open-1"} {
		logs = append(logs, filepath.Join(config.SessionsDir, name))
		gittest.Must(t, workspace.WriteFile(filepath.Join(p.Path(config.SessionsDir), name, "log"), nil))
	}

	some, err := FindLitter(t.Context(), p, false)
	gittest.Must(t, err)
	if !slices.Equal(some.Logs, logs[:3]) || len(some.Work) > 0 {
		t.Errorf("without all: %+v", some)
	}
	all, err := FindLitter(t.Context(), p, true)
	gittest.Must(t, err)
	if !slices.Equal(all.Logs, logs) || !slices.Equal(all.Work, []string{"open"}) {
		t.Errorf("with all: %+v", all)
	}
	gittest.Must(t, all.Remove(t.Context(), p))
	if row := rowOf(t, p, "open"); row.State != backlog.StateTodo {
		t.Errorf("after the clean the task is %s", row.State)
	}
}
