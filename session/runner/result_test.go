package runner

import (
	"reflect"
	"strconv"
	"testing"

	"autobuild/backlog/store"
	"autobuild/session"
	"autobuild/session/agent"
)

func TestParseResult(t *testing.T) {
	complete := &result{cause: store.Complete}
	for file, want := range map[string]*result{
		`{"status": "COMPLETE"}`:                          complete,
		"\ufeff```json\n{\"status\": \" complete\"}\n```": complete,
		`{"status": "BLOCKED", "summary": " no key "}`:    {cause: store.GaveUp, summary: "no key"},
		`{"status": "NEEDS_HUMAN", "summary": 7}`:         {cause: store.Question, summary: "7"},
		`{"status": "DONE"}`:                              nil,
		`{"status": "COMPLETE"`:                           nil,
		"":                                                nil,
		`{"status": "PARTIAL", "unmet_criteria": "PDF"}`:  {cause: store.Complete, unmet: []string{"PDF"}},
		`{"status": "COMPLETE", "followups": "Add docs"}`: {
			cause: store.Complete, followups: []store.Followup{{Title: "Add docs"}},
		},
		`{"status": "COMPLETE", "followups": [{"title": "A", "priority": "2"}, {"notes": "b"}, {}]}`: {
			cause:     store.Complete,
			followups: []store.Followup{{Title: "A", Priority: 2}},
			untitled:  []string{`{"notes":"b"}`},
		},
	} {
		if got := parseResult([]byte(file)); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", file, got, want)
		}
	}
}

func TestFollowupsAreTakenOnceAndUpToALimit(t *testing.T) {
	var res result
	for i := range followupLimit + 1 {
		res.takeFollowup(strconv.Itoa(i))
	}
	r := &store.Record{}
	res.addFollowups(r)
	res.addFollowups(r)
	if len(r.Followups) != followupLimit || !reflect.DeepEqual(r.Unfiled, []string{"50: a task may have 50"}) {
		t.Errorf("it has %d, and notes %q", len(r.Followups), r.Unfiled)
	}
}

func TestWhyASessionEnded(t *testing.T) {
	late := session.Ending{Cut: store.Deadline, Problem: "it ran for too long"}
	outOfTurns := session.Ending{Outcome: agent.Outcome{Failure: agent.Turns}}
	for _, c := range []struct {
		end    session.Ending
		result *result
		cause  store.Cause
		reason string
	}{
		{late, &result{cause: store.Complete}, store.Complete, ""},
		{late, &result{cause: store.GaveUp}, store.GaveUp, "the agent gave no reason"},
		{late, nil, store.Deadline, "it ran for too long"},
		{outOfTurns, nil, store.NoResult, "the agent ran out of turns"},
		{session.Ending{}, nil, store.NoResult, "the agent wrote no valid result.json"},
		{session.Ending{ExitedWell: true}, nil, store.Complete, ""},
		{session.Ending{Cut: store.Died}, nil, store.Died, "its runner died"},
	} {
		if cause, reason := causeOf(c.end, c.result); cause != c.cause || reason != c.reason {
			t.Errorf("got %s (%s), want %s (%s)", cause, reason, c.cause, c.reason)
		}
	}
}
