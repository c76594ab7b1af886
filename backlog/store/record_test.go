package store

import (
	"reflect"
	"testing"

	"autobuild/backlog"
)

func TestTransitions(t *testing.T) {
	todo := Standing{State: backlog.StateTodo}
	work := Output{Fork: "f", Work: "w", Squash: true}
	for name, c := range map[string]struct {
		change       func(*Record)
		before, want Record
	}{
		"Set drops the old evidence": {
			func(r *Record) { r.Set(backlog.StateTodo, "", "") },
			Record{Standing: Standing{Cause: Conflict, Evidence: "e", Files: []string{"a"}, Against: "c"}},
			Record{Standing: todo},
		},
		"a retry keeps the work, the cause and the cost": {
			(*Record).ResetForRetry,
			Record{
				Standing: Standing{State: backlog.StateBlocked, Cause: ChecksFailed},
				Output:   work,
				Spending: Spending{CostUSD: 2, Used: Used{Repairs: 2}},
				Steering: Steering{Hold: true},
			},
			Record{
				Standing: Standing{State: backlog.StateTodo, Cause: ChecksFailed},
				Output:   work,
				Spending: Spending{CostUSD: 2},
			},
		},
		"a retry of landed work starts afresh": {
			(*Record).ResetForRetry,
			Record{
				Standing: Standing{State: backlog.StateDone, Reason: "landed"},
				Output:   work,
				Steering: Steering{Undo: true, Approved: []string{"a"}},
				Delivery: Delivery{Landed: "l", Onto: "o", PR: PR{Number: 1}, CheckRuns: []CheckRun{{}}},
			},
			Record{Standing: todo, Output: Output{OldWork: "w"}, Delivery: Delivery{CheckRuns: []CheckRun{{}}}},
		},
		"a closed pull request is left": {
			(*Record).LeaveClosedPR,
			Record{Standing: Standing{Cause: Closed}, Delivery: Delivery{PR: PR{Pushed: "p", Number: 7, URL: "u"}}},
			Record{Standing: Standing{Cause: Closed}, Delivery: Delivery{PR: PR{Pushed: "p", Closed: 7}}},
		},
		"an open one is not": {
			(*Record).LeaveClosedPR,
			Record{Delivery: Delivery{PR: PR{Number: 7}}},
			Record{Delivery: Delivery{PR: PR{Number: 7}}},
		},
		"an empty attempt does not replace older work": {
			(*Record).SetAside,
			Record{Output: Output{Fork: "f", Work: "f", OldWork: "old"}},
			Record{Output: Output{OldWork: "old"}},
		},
		"a new task with a used id inherits only the counts": {
			func(r *Record) { r.Bind(&backlog.Task{Created: "new", Hash: "new"}) },
			Record{Created: "old", Hash: "old", Output: work, Spending: Spending{Sessions: 2, Attempts: 2}},
			Record{Created: "new", Spending: Spending{Sessions: 2}},
		},
		"committed leftovers keep their true number": {
			(*Record).CommitLeftovers,
			Record{Output: Output{Leftovers: []string{"b"}, LeftoverCount: 150, Committed: []string{"a"}}},
			Record{Output: Output{Committed: []string{"a", "b"}, CommittedCount: 151}},
		},
		"a charge counts three times over": {
			func(r *Record) { r.Charge(2, false, 5) },
			Record{Spending: Spending{CostUSD: 1, Estimate: true}},
			Record{Spending: Spending{
				CostUSD: 3, Estimate: true, Unpriced: 5, Used: Used{CostUSD: 2}, Run: RunUse{CostUSD: 2, Unpriced: 5},
			}},
		},
	} {
		c.change(&c.before)
		if !reflect.DeepEqual(c.before, c.want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, c.before, c.want)
		}
	}
}

func TestNextSessionAvoidsAnotherBasesBranch(t *testing.T) {
	other := &Record{Output: Output{Work: "w"}, Spending: Spending{Sessions: 4}}
	r := &Record{Task: "a", Base: "release/1", Others: []*Record{other}}
	r.NextSession()
	if r.Sessions != 5 || r.Branch() != "autobuild/a,release%2F1" {
		t.Errorf("session %d is on %s", r.Sessions, r.Branch())
	}
	other.State = backlog.StateDone
	r.NextSession()
	if r.Sessions != 6 || r.Branch() != "autobuild/a" {
		t.Errorf("session %d is on %s", r.Sessions, r.Branch())
	}
}

func TestBriefOutlastsAnInterruption(t *testing.T) {
	for cause, want := range map[Cause]Cause{RateLimit: ChecksFailed, Died: ChecksFailed, Conflict: Conflict} {
		r := Record{Standing: Standing{Cause: cause}, Session: Session{For: Brief{Cause: ChecksFailed}}}
		if got := r.Brief().Cause; got != want {
			t.Errorf("after %s the brief is for %s, want %s", cause, got, want)
		}
	}
}

func TestProgress(t *testing.T) {
	for name, c := range map[string]struct {
		record Record
		live   bool
		want   backlog.State
	}{
		"running":      {Record{Kind: Started}, true, backlog.StateInProgress},
		"killed":       {Record{Kind: Started}, false, backlog.StateTodo},
		"on the fleet": {Record{Kind: Started, Session: Session{Remote: true}}, false, backlog.StateInProgress},
		"exited":       {Record{Kind: Exited}, false, backlog.StateInProgress},
		"being undone": {Record{Kind: Steered, Steering: Steering{Undo: true}}, false, backlog.StateDone},
	} {
		c.record.State = backlog.StateInProgress
		if got := c.record.Progress(c.live).State; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestCleared(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Record)
		want   bool
	}{
		"accepted":      {func(*Record) {}, true},
		"rejected":      {func(r *Record) { r.Verification.Outcome = Rejected }, false},
		"approved":      {func(r *Record) { r.Verification.Outcome, r.Verification.Approved = Rejected, true }, true},
		"rebuilt":       {func(r *Record) { r.Work = "other" }, true},
		"worked on":     {func(r *Record) { r.Work, r.Sessions = "other", 1 }, false},
		"task reworded": {func(r *Record) { r.Hash = "other" }, false},
	} {
		r := &Record{Hash: "h", Output: Output{Work: "w"}}
		r.Verification = r.NewVerification()
		r.Verification.Outcome = Accepted
		c.change(r)
		if r.Cleared() != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}
