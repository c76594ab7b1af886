package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/workspace"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

// wantError checks that err says want, or is nil if want is empty.
func wantError(t *testing.T, name string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

// scores gives the rubric's items these marks. A mark below Full has its item's first failure.
func scores(marks ...int) (all []Score) {
	for i, mark := range marks {
		s := Score{Item: Rubric[i].Name, Evidence: "seen", Score: mark}
		if mark < Full {
			s.Failure = Rubric[i].Failures[0].Name
		}
		all = append(all, s)
	}
	return all
}

func sessions(cases []*Case) string {
	var names []string
	for _, c := range cases {
		names = append(names, c.Session)
	}
	return strings.Join(names, " ")
}

func TestCheckOfAScorecard(t *testing.T) {
	for _, c := range []struct {
		spoil func(s []Score) []Score
		want  string
	}{
		{func(s []Score) []Score { return s[:2] }, "one score for each item"},
		{func(s []Score) []Score { return append(s, s[0]) }, "one score for each item"},
		{func(s []Score) []Score { s[1].Evidence = " "; return s }, "evidence has no evidence"},
		{func(s []Score) []Score { s[0].Failure = "extra-work"; return s }, "needs one of its own failures"},
	} {
		card := scorecard{c.spoil(scores(1, 2, 2))}
		wantError(t, "check", card.check(), c.want)
	}

	card := scorecard{scores(1, 2, 0)}
	card.Scores[1].Failure = "false-claim"
	slices.Reverse(card.Scores)
	if err := card.check(); err != nil || !slices.Equal(card.Scores, scores(1, 2, 0)) {
		t.Errorf("got %+v, %v", card.Scores, err)
	}
}

func TestFailuresAreGroupedCommonestFirst(t *testing.T) {
	cases := []*Case{
		{Session: "a-1", Kind: "planner", Scores: scores(2, 2, 0)},
		{Session: "b-1", Kind: "task", Scores: scores(1, 2, 1)},
		{Session: "c-1", Kind: "task", Scores: scores(2, 2, 1)},
		{Session: "d-1", Kind: "planner"},
	}
	var got []string
	for _, g := range group(cases) {
		got = append(got, fmt.Sprint(g.Kind, " ", g.Failure, " ", len(g.Findings)))
	}
	if want := []string{"task extra-work 2", "planner extra-work 1", "task skipped-step 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if kind := worstKind(cases); kind != "task" {
		t.Errorf("the worst kind is %q", kind)
	}
}

func TestChooseReplays(t *testing.T) {
	cases := []*Case{
		{Session: "good-1", Scores: scores(2, 2, 2)},
		{Session: "poor-1", Scores: scores(2, 2, 1)},
		{Session: "ask-1", Scores: scores(2, 1, 1), note: &query.Note{}},
		{Session: "ask-2", Scores: scores(1, 1, 1), note: &query.Note{}},
		{Session: "poor-2", Scores: scores(0, 0, 0)},
	}
	for n, want := range map[int]string{
		1: "poor-2", 2: "poor-2 good-1", 3: "poor-2 ask-2 good-1", 9: "poor-2 ask-2 poor-1 good-1",
	} {
		if got := sessions(chooseReplays(cases, n)); got != want {
			t.Errorf("%d: got %q, want %q", n, got, want)
		}
	}
}

func TestOutcomeOutranksScores(t *testing.T) {
	replayed := func(outcome string, marks ...int) *Case { return &Case{Outcome: outcome, Scores: scores(marks...)} }
	for name, c := range map[string]struct {
		before, after *Case
		want          [3]int // better, same, worse
	}{
		"a higher score":    {replayed(passed, 1), replayed(passed, 2), [3]int{1, 0, 0}},
		"the same":          {replayed(replied, 1), replayed(replied, 1), [3]int{0, 1, 0}},
		"higher, but fails": {replayed(replied, 0), replayed(refused, 2), [3]int{0, 0, 1}},
		"unscored":          {replayed(refused, 0), replayed(replied), [3]int{}},
	} {
		var tuning Tuning
		tuning.count(&Comparison{Before: c.before, After: c.after})
		if got := [3]int{tuning.Better, tuning.Same, tuning.Worse}; got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhichReplaysCanBeCompared(t *testing.T) {
	for _, c := range []struct {
		cause        store.Cause
		cappedByTask bool
		want         store.Cause
	}{
		{store.Complete, false, ""},
		{store.GaveUp, false, ""},
		{store.ShareSpent, true, ""},
		{store.ShareSpent, false, store.ShareSpent},
		{store.RateLimit, true, store.Stopped},
	} {
		exited := &store.Record{}
		exited.Cause = c.cause
		if got := query.CauseOf(incomparable(exited, c.cappedByTask)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestCheckOfAProposal(t *testing.T) {
	current := prompt.Prompt{Kind: "classify", Text: "Old\n"}
	cases := []*Case{{note: &query.Note{Data: []byte(`{"Request": "x"}`)}}}
	for template, want := range map[string]string{
		"New {{.Request}}": "", " \n": "is empty", "Old\r\n\r\n": "the same as the one in force", "{{.Typo}}": "Typo",
	} {
		p := proposal{Template: template}
		wantError(t, template, p.check(current, cases), want)
	}
}

func TestBill(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	broken := errors.New("broken")
	for _, c := range []struct {
		ctx      context.Context
		err      error
		sessions int
		stopped  string
		returned error
	}{
		{t.Context(), nil, 1, "", nil},
		{cancelled, broken, 0, "it was interrupted", nil},
		{t.Context(), &query.Failure{Cause: store.ShareSpent}, 0, "limit of $2.00 is too little for more", nil},
		{t.Context(), &query.Failure{Cause: store.NoLogin, Message: "log in"}, 0, "log in", nil},
		{t.Context(), broken, 1, "broken", nil},
		{t.Context(), broken, 0, "", broken},
	} {
		e := &Evaluator{budget: budget.Budget{Setting: "limit", Limit: 2}, spent: budget.Cost{Sessions: c.sessions}}
		b, err := e.bill(c.ctx, c.err)
		if b.Stopped != c.stopped || !errors.Is(err, c.returned) {
			t.Errorf("%v after %d sessions: got %q, %v", c.err, c.sessions, b.Stopped, err)
		}
	}
}

func TestJobsShareWhatIsLeft(t *testing.T) {
	e := &Evaluator{Project: &workspace.Project{}, budget: budget.Budget{Limit: 4}}
	e.Project.Config.MaxParallel = 2
	caps := make([]float64, 5)
	err := e.runJobs(t.Context(), len(caps), func(i int, limit budget.Cap) error {
		caps[i] = limit.USD()
		e.pay(budget.Cost{CostUSD: 1})
		return nil
	})
	if query.CauseOf(err) != store.ShareSpent || !slices.Equal(caps, []float64{2, 2, 1, 1, 0}) {
		t.Errorf("got %v, %v", caps, err)
	}
}
