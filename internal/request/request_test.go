package request

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/status"
	"autobuild/session/query"
)

// wantError checks that err says want, or is nil if want is empty.
func wantError(t *testing.T, name string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

func TestCheckOfARequest(t *testing.T) {
	for name, c := range map[string]struct {
		request Request
		want    string
	}{
		"no id":          {Request{Prompt: "x"}, ""},
		"branches":       {Request{ID: "a_1-b", Prompt: "x", From: "main", Onto: "a/b"}, ""},
		"a capital":      {Request{ID: "aBc", Prompt: "x"}, "cannot be a run's id"},
		"a leading dash": {Request{ID: "-a", Prompt: "x"}, "cannot be a run's id"},
		"a long id":      {Request{ID: strings.Repeat("a", 65), Prompt: "x"}, "cannot be a run's id"},
		"a blank prompt": {Request{Prompt: " \r\n"}, "the prompt is empty"},
		"a long body":    {Request{Prompt: "x", Body: strings.Repeat("a", bodyLimit+1)}, "256 KiB, and the body 8 KiB"},
		"HEAD":           {Request{Prompt: "x", From: "HEAD"}, "not the name of a branch"},
		"a range":        {Request{Prompt: "x", Onto: "a..b"}, "not the name of a branch"},
	} {
		wantError(t, name, c.request.normalized().check(), c.want)
	}
}

func TestDifference(t *testing.T) {
	stored := &Record{Request: Request{Prompt: "x", From: "main"}}
	for want, q := range map[string]Request{
		"":                    {Prompt: "x", Title: "another title is no other work"},
		"prompt":              {Prompt: "y"},
		"choice of --no-push": {Prompt: "x", NoPush: true},
		"--onto":              {Prompt: "x", Onto: "fix"},
		"--from":              {Prompt: "x", From: "dev"},
	} {
		if got := stored.difference(q); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	stored.NoPush, stored.NoRemote = true, true
	if got := stored.difference(Request{Prompt: "x"}); got != "" {
		t.Errorf("NoPush for want of a remote differs in %q", got)
	}
}

func TestRequestIDOf(t *testing.T) {
	for task, want := range map[string]string{
		"a-t1": "a", "A-T12-f1": "a", "a-t1-t2": "a-t1", "a-t0": "", "a-t": "", "a-test": "", "-t1": "", "a": "",
	} {
		if got := requestIDOf(task); got != want {
			t.Errorf("%s: got %q, want %q", task, got, want)
		}
	}
}

func TestOwnsLog(t *testing.T) {
	r := &Record{Request: Request{ID: "a"}}
	for folder, want := range map[string]bool{
		"a-result": true, "a-classify-1": true, "a-classify-q2-1": true, "a-area3-2": true, "a-whole-1": true,
		"a-validate-0f9e-1": true, "a-t1-1": true, "a-t1-f2-3": true, "a-t1.verify-0f-1": true,
		"a-1": false, "ab-t1-1": false, "a-b-t1-1": false, "a-t1": false, "a-result-1": false, "b-t1-1": false,
	} {
		if OwnsLog(r.ID, folder) != want {
			t.Errorf("%s: want %v", folder, want)
		}
	}
}

func TestEndingOf(t *testing.T) {
	reset := time.Unix(1000, 0)
	unanswered := func(cause store.Cause, resetAt time.Time) error {
		return fmt.Errorf("planning: %w", &query.Failure{Cause: cause, Message: "no", ResetAt: resetAt})
	}
	for _, c := range []struct {
		err  error
		want ending
	}{
		{nil, ending{state: Done}},
		{fail("gaps"), ending{state: Failed, reason: "gaps"}},
		{stop("run_budget_usd"), ending{state: Stopped, reason: "run_budget_usd"}},
		{stopForBudget("x"), ending{state: Stopped, reason: "x; resume gives it that much again", outOfBudget: true}},
		{unanswered(store.RateLimit, reset), ending{state: Stopped, reason: "planning: no", resetAt: reset}},
		{
			unanswered(store.NoLogin, time.Time{}),
			ending{state: Stopped, reason: "planning: no; the agent is not logged in, so log in first"},
		},
		{unanswered(store.Stopped, time.Time{}), ending{}},
		{context.Canceled, ending{}},
		{errors.New("the disk is full"), ending{}},
	} {
		got, ok := endingOf(c.err)
		if got != c.want || ok != (c.want.state != "") {
			t.Errorf("%v: got %#v, %v", c.err, got, ok)
		}
	}
}

func row(id string, state backlog.State, s backlog.Status) status.Row {
	return status.Row{ID: id, State: state, Reason: "why", Task: &backlog.Task{Status: s}}
}

func TestWhyStuck(t *testing.T) {
	rows := []status.Row{
		row("done", backlog.StateDone, backlog.Done),
		row("draft", backlog.StateTodo, backlog.Draft),
		row("dropped", backlog.StateTodo, backlog.Cancelled),
		row("later", backlog.StateWaiting, backlog.Todo),
	}
	if got := whyStuck(unfinished(rows)); got != "later is waiting: why" {
		t.Errorf("when all wait: %q", got)
	}
	rows = append(rows, row("first", backlog.StateBlocked, backlog.Todo))
	if got := whyStuck(unfinished(rows)); got != "first is blocked: why" {
		t.Errorf("when one is blocked: %q", got)
	}
}

func TestListingCountsOnlyItsOwn(t *testing.T) {
	turn := func(usd float64) query.Turn { return query.Turn{Cost: budget.Cost{Sessions: 1, CostUSD: usd}} }
	task := func(base string, usd float64) *store.Record {
		r := &store.Record{Base: base}
		r.State, r.Sessions, r.CostUSD = backlog.StateDone, 1, usd
		return r
	}
	limited := turn(2)
	limited.Stop = query.Stop(store.RateLimit)
	r := &Record{Request: Request{ID: "a", Prompt: "## Add it\nand more"}, Start: "1", Head: "2"}
	r.Turns = map[string][]query.Turn{"classify": {limited, turn(1)}, "validate-2": {turn(4)}}

	l := r.listing(map[string]*store.Record{"a-t1": task(RunBranch("a"), 8), "b": task("main", 16), "c": nil})
	costs := []float64{l.Planning.CostUSD, l.Validation.CostUSD, l.CostUSD}
	if !slices.Equal(costs, []float64{3, 4, 15}) || l.Landed != 1 {
		t.Errorf("the costs are %v, of %d tasks", costs, l.Landed)
	}
	if l.Title != "Add it" || l.Branch != "autobuild-do/a" || l.Commit != "2" {
		t.Errorf("got %+v", l)
	}
	if tries := r.triesUsed(); tries["classify"] != 1 {
		t.Errorf("a usage limit used a try: %v", tries)
	}
}

func TestKeepSettings(t *testing.T) {
	r := &Record{Settings: []string{"model=a", "model=b"}}
	var warnings []string
	given := []string{"model=a", "sandbox_env=[KEY=value]", "sandbox_env=[KEY]"}
	r.keepSettings(given, func(w string) { warnings = append(warnings, w) })
	if !slices.Equal(r.Settings, []string{"model=b", "model=a", "sandbox_env=[KEY]"}) || len(warnings) != 1 {
		t.Errorf("kept %q, and warned %q", r.Settings, warnings)
	}
}
