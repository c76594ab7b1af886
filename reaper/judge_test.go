package reaper

import (
	"testing"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
)

func TestExceptionsToThePolicy(t *testing.T) {
	for name, c := range map[string]struct {
		cause store.Cause
		given func(*store.Record, *Finding)
		state backlog.State
		want  store.Cause // if it is another
		used  store.Used
	}{
		"a red base has repairs of its own": {
			cause: store.ChecksFailed,
			given: func(r *store.Record, f *Finding) { f.RedBase, r.Used.Repairs = true, 2 },
			state: todo, used: store.Used{Repairs: 2, RedRepairs: 1},
		},
		"after which the work waits for another base": {
			cause: store.ChecksFailed,
			given: func(r *store.Record, f *Finding) { f.RedBase, r.Used.RedRepairs = true, 2 },
			state: queued, want: store.RedBase, used: store.Used{RedRepairs: 2},
		},
		"a remote that may refuse everything blames no one": {
			cause: store.Refused,
			given: func(_ *store.Record, f *Finding) { f.Unproved = true },
			state: queued,
		},
		"a merge left unfinished costs a repair": {
			cause: store.Conflict,
			given: func(r *store.Record, _ *Finding) { r.Session.Merging, r.Fork = "new", "old" },
			state: todo, used: store.Used{Repairs: 1},
		},
		"work is asked to shrink only once": {
			cause: store.TooLarge,
			given: func(r *store.Record, _ *Finding) { r.Session.For.Cause = store.TooLarge },
			state: needsHuman,
		},
		"a kill of everything uses no restart": {
			cause: store.Died,
			given: func(_ *store.Record, f *Finding) { f.Unwatched = true },
			state: todo,
		},
		"nor does a share that was really spent": {
			cause: store.ShareSpent,
			given: func(r *store.Record, _ *Finding) { r.Session.CostUSD, r.Session.CapUSD = 1, 1 },
			state: todo,
		},
		"a person's stop holds it": {
			cause: store.Stopped,
			given: func(r *store.Record, _ *Finding) { r.Hold = true },
			state: backlog.StateHeld,
		},
		"no session repairs an undo": {
			cause: store.GaveUp,
			given: func(r *store.Record, _ *Finding) { r.Undo = true },
			state: backlog.StateDone,
		},
		"the task's budget ends its repairs": {
			cause: store.ChecksFailed,
			given: func(r *store.Record, _ *Finding) { r.Used.CostUSD = 5 },
			state: blocked, want: store.TaskBudget, used: store.Used{Repairs: 1, CostUSD: 5},
		},
		"each round has its own repairs": {
			cause: store.CIFailed,
			given: func(r *store.Record, _ *Finding) { r.Used.Repairs = 2 },
			state: todo, used: store.Used{Rounds: 1},
		},
		"a cause from a later version blocks": {
			cause: "new-cause",
			given: func(*store.Record, *Finding) {},
			state: blocked,
		},
	} {
		settings := config.Default()
		settings.TaskBudgetUSD = 5
		r, f := &store.Record{}, Find(c.cause, "why")
		c.given(r, f)
		Judge(r, *f, settings)
		if c.want == "" {
			c.want = c.cause
		}
		if r.State != c.state || r.Cause != c.want || r.Used != c.used {
			t.Errorf("%s: %s for %s, having used %+v", name, r.State, r.Cause, r.Used)
		}
	}
}

func TestAttemptsThatFailedAtOnceAreRefunded(t *testing.T) {
	r := &store.Record{}
	r.Session.Early = true
	for r.State != blocked {
		r.Attempts++
		Judge(r, *Find(store.NoResult, "it crashed"), config.Default())
	}
	RefundAttempts(r, "the agent is broken")
	if r.State != todo || r.Attempts != 0 || r.Used != (store.Used{}) {
		t.Errorf("%s after %d attempts, having used %+v", r.State, r.Attempts, r.Used)
	}
}

func TestATaskGetsOneSessionHoweverSmallItsBudget(t *testing.T) {
	c := config.Config{TaskBudgetUSD: 0.001}
	r := &store.Record{}
	if OverBudget(r, c) {
		t.Error("it may not start")
	}
	r.Used.CostUSD = 0.001
	if !OverBudget(r, c) {
		t.Error("it may start again")
	}
}
