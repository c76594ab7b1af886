package session

import (
	"testing"

	"autobuild/backlog/store"
	"autobuild/session/agent"
)

func TestCauseOfAnEnding(t *testing.T) {
	for _, c := range []struct {
		cut     store.Cause
		failure agent.Failure
		want    store.Cause
	}{
		{"", agent.None, ""},
		{"", agent.Limit, store.RateLimit},
		{"", agent.Auth, store.NoLogin},
		{"", agent.Credit, store.NoCredit},
		{"", agent.Budget, store.ShareSpent},
		{"", agent.Turns, store.NoResult},
		{"", agent.Crash, store.NoResult},
		{store.Deadline, agent.Crash, store.Deadline},
		{store.Stalled, agent.Limit, store.RateLimit},
		{store.ShareSpent, agent.Auth, store.NoLogin},
		{store.Stopped, agent.Limit, store.Stopped},
	} {
		end := Ending{Cut: c.cut, Outcome: agent.Outcome{Failure: c.failure}}
		if got, _ := end.Cause(); got != c.want {
			t.Errorf("cut by %q with the failure %v: got %q, want %q", c.cut, c.failure, got, c.want)
		}
	}
}

func TestLastObject(t *testing.T) {
	for reply, want := range map[string]string{
		"no object":                          "",
		`first {"a":1} then {"b":{"c":2}}.`:  `{"b":{"c":2}}`,
		"func() {\n```json\n{\"a\":1}\n```{": `{"a":1}`,
	} {
		if got := string(LastObject(reply)); got != want {
			t.Errorf("%q: got %s", reply, got)
		}
	}
}
