package ui

import (
	"testing"

	"autobuild/backlog"
	"autobuild/internal/request"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
)

func TestTheNextStepAfterARun(t *testing.T) {
	landed := status.Row{ID: "a", State: backlog.StateDone}
	blocked := status.Row{State: backlog.StateBlocked}
	for _, tc := range []struct {
		summary scheduler.Summary
		want    string
	}{
		{scheduler.Summary{Tasks: []status.Row{landed}}, ""},
		{
			scheduler.Summary{Tasks: []status.Row{landed}, Landed: []string{"a"}, Base: "main"},
			"read the work: autobuild review",
		},
		{scheduler.Summary{Tasks: []status.Row{blocked}, ExitCode: 1}, "deal with what needs you, then: autobuild run"},
		{scheduler.Summary{Tasks: []status.Row{blocked}, ExitCode: 1, Halted: true}, "autobuild run"},
		{
			scheduler.Summary{Tasks: []status.Row{{State: backlog.StateReview, Next: "git merge a"}}},
			"review the branches, and merge them, starting with: git merge a",
		},
		{
			scheduler.Summary{Tasks: []status.Row{{State: backlog.StateReview}}},
			"review and merge the pull requests, then: autobuild reap",
		},
		{
			scheduler.Summary{Tasks: []status.Row{{State: backlog.StateHeld}}},
			"to run a held task, set status: todo in its file and commit it",
		},
		{
			scheduler.Summary{
				Tasks: []status.Row{{State: backlog.StateWaiting}, {State: backlog.StateHeld, Next: "x"}},
			},
			"to run a held task: x",
		},
	} {
		if got := nextAfterRun(&tc.summary, groupTasks(&tc.summary)); got != tc.want {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}

func TestTheNextStepAfterARequest(t *testing.T) {
	for _, tc := range []struct {
		summary request.Summary
		want    string
	}{
		{
			request.Summary{Listing: request.Listing{State: request.Asking}, QuestionsFile: "my q.md"},
			"Next: fill in the answers in my q.md\nthen: autobuild resume r1 --answers 'my q.md'\n",
		},
		{
			request.Summary{Listing: request.Listing{State: request.Failed, Planned: 1}},
			"Next: there is no result to deliver, so remove the run with: autobuild clean --all --run r1\n",
		},
		{
			request.Summary{Listing: request.Listing{State: request.Failed, Branch: "b"}, Acceptable: true},
			"Nothing was pushed. The result so far is on b.\nNext: for more rounds of fixes: autobuild resume r1\n" +
				"Or, if the validator is wrong: autobuild resume r1 --accept\n",
		},
		{
			request.Summary{
				Listing: request.Listing{State: request.Interrupted},
				Tasks:   []status.Row{{ID: "a", Next: "autobuild resume r1"}, {ID: "b", Next: "autobuild retry b"}},
			},
			"See: autobuild show b\nand: autobuild retry b\nNext: autobuild resume r1\n",
		},
		{
			request.Summary{Listing: request.Listing{State: request.Done, From: "main", Branch: "b"}},
			"Next: look it over with: git log --stat main..b\n",
		},
	} {
		tc.summary.ID = "r1"
		expect(t, func(u *UI) { u.nextForRequest(&tc.summary, "tasks") }, tc.want)
	}
}
