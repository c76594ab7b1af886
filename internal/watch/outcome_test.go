package watch

import (
	"slices"
	"strings"
	"testing"
	"time"

	"autobuild/backlog"
	"autobuild/internal/request"
	"autobuild/internal/status"
)

func TestSettle(t *testing.T) {
	questions := []request.Question{{ID: "q", Text: "Which?"}}
	for name, c := range map[string]struct {
		outcome     outcome
		tries       int
		onto        string
		stopped     bool
		retry, over bool
		comment     string
	}{
		"stopped":      {outcome: outcome{Trouble: "x", Final: true}, stopped: true},
		"usage limit":  {outcome: outcome{Trouble: "x", ResetAt: time.Now().Add(time.Hour)}},
		"may pass":     {outcome: outcome{Trouble: "x"}, retry: true},
		"last try":     {outcome: outcome{Trouble: "x"}, tries: maxTries - 1, over: true, comment: "could not finish"},
		"final":        {outcome: outcome{Trouble: "x", Final: true}, over: true, comment: "could not finish"},
		"questions":    {outcome: outcome{Questions: questions}, comment: "Which?"},
		"no change":    {outcome: outcome{Summary: "x"}, over: true, comment: "changed nothing"},
		"added":        {outcome: outcome{PR: 2, Commit: "abc"}, onto: "b", over: true, comment: "pushed abc to #2"},
		"pull request": {outcome: outcome{PR: 2}, over: true},
	} {
		j := &job{Role: roleImplement, Thread: 1, Tries: c.tries, Request: &request.Request{Onto: c.onto}}
		err := newTestRepo(Config{}, j).settle(j, c.outcome, testRules("github"), c.stopped)
		if (err != nil) != c.retry || j.Over != c.over {
			t.Errorf("%s: got %v, and over is %v", name, err, j.Over)
		}
		if j.hasPost() != (c.comment != "") || !strings.Contains(j.Comment, c.comment) {
			t.Errorf("%s: the comment is %q", name, j.Comment)
		}
	}
}

func TestANewPullRequestIsChargedForAndReviewedNext(t *testing.T) {
	j := &job{Thread: 1, People: []string{"ann"}, Request: &request.Request{}, CostUSD: 1, Dispatched: true}
	r := newTestRepo(Config{}, j, &job{Thread: 1})
	if err := r.settle(j, outcome{PR: 2, CostUSD: 3, Priced: true}, testRules("github"), false); err != nil {
		t.Fatal(err)
	}
	if r.Spend.CostUSD != 2 || j.CostUSD != 3 {
		t.Errorf("the day has spent $%v, and the job $%v", r.Spend.CostUSD, j.CostUSD)
	}
	if r.thread(1).PR != 2 || r.subject(2) != 1 {
		t.Errorf("the issue is %+v, and the pull request %+v", r.thread(1), r.thread(2))
	}
	if next := r.Jobs[1]; next.Role != roleReview || next.Thread != 2 || !slices.Equal(next.People, j.People) {
		t.Errorf("the next job is %+v", next)
	}
}

func TestWhichEndsOfARequestAreFinal(t *testing.T) {
	for name, c := range map[string]struct {
		state       request.State
		outOfBudget bool
		task        backlog.State
		want        bool
	}{
		"failed":          {request.Failed, false, backlog.StateDone, true},
		"out of budget":   {request.Stopped, true, backlog.StateTodo, true},
		"a task is stuck": {request.Stopped, false, backlog.StateBlocked, true},
		"halted":          {request.Stopped, false, backlog.StateTodo, false},
		"interrupted":     {request.Interrupted, false, backlog.StateBlocked, false},
	} {
		s := &request.Summary{OutOfBudget: c.outOfBudget, Tasks: make([]status.Row, 1)}
		s.State = c.state
		s.Reason = "cannot push fix_budget_usd" // its words decide nothing
		s.Tasks[0].State = c.task
		if o := outcomeOf(s); o.Final != c.want || o.Trouble != s.Reason {
			t.Errorf("%s: got %+v", name, o)
		}
	}
}
