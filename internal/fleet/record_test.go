package fleet

import (
	"strings"
	"testing"

	"autobuild/backlog"
	"autobuild/backlog/store"
)

func TestTakeOutcome(t *testing.T) {
	var workers store.Record
	workers.Task = "another"
	workers.Cause = store.RateLimit
	workers.Session.Dir = "/on/the/worker"
	for name, c := range map[string]struct {
		job         Job
		cause       store.Cause
		namesWorker bool
	}{
		"a record":     {Job{Record: &workers, Done: true}, store.RateLimit, false},
		"a problem":    {Job{Problem: "no agent", Done: true}, store.CannotStart, true},
		"done at once": {Job{Done: true}, store.Stopped, true},
		"silence":      {Job{}, store.Died, true},
	} {
		var r store.Record
		r.Task = "a"
		r.Hold = true
		r.Session.Dir = "/here"
		c.job.Worker = "oslo"
		takeOutcome(&r, c.job)
		if r.Cause != c.cause || strings.HasSuffix(r.Reason, "(worker oslo)") != c.namesWorker {
			t.Errorf("%s: got %s, %q", name, r.Cause, r.Reason)
		}
		if r.Task != "a" || !r.Hold || r.Session.Dir != "/here" {
			t.Errorf("%s: what only this machine knows is lost: %+v", name, r)
		}
	}
}

func TestUndoStart(t *testing.T) {
	for hold, want := range map[bool]backlog.State{false: backlog.StateTodo, true: backlog.StateHeld} {
		var r store.Record
		r.Sessions, r.Attempts, r.Run.Sessions = 3, 2, 1
		r.Hold = hold
		r.Session.For.Cause = store.ChecksFailed
		undoStart(&r)
		counts := [3]int{r.Sessions, r.Attempts, r.Run.Sessions}
		if r.State != want || r.Cause != store.ChecksFailed || counts != [3]int{2, 1, 0} {
			t.Errorf("with hold %v: %+v", hold, r)
		}
	}
}
