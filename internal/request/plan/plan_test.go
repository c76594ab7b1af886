package plan

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/session/query"
)

// replies is a journal with one reply for each of some steps.
type replies map[string]any

func (r replies) Earlier(step string) ([]query.Turn, int) {
	reply, err := json.Marshal(r[step])
	if r[step] == nil || err != nil {
		return nil, 1
	}
	return []query.Turn{{Reply: reply}}, 1
}

func (replies) Keep(string, query.Turn) error { return errors.New("a session was started") }

// planner has spent its budget, so it goes by its journal alone.
func planner(t *testing.T, journal replies) Planner {
	return Planner{
		Asker:   query.Asker{Root: t.TempDir(), Config: config.Config{MaxParallel: 2}},
		Journal: journal,
		Events:  func(event.Event) {},
		Budget:  func() budget.Budget { return budget.Budget{Limit: 1, Spent: 1} },
	}
}

func TestMakeFromTheJournal(t *testing.T) {
	tasks := func(p ...Proposal) proposals { return proposals{p} }
	a, b := proposal("a", "y", "x"), proposal("b", "", "y")
	small := classification{Size: sizeSmall, Title: "Do it", Task: &b}
	large := classification{Size: sizeLarge, Title: "Do it", Areas: []area{
		{"one", "the first", []string{"x"}},
		{"two", "the second", []string{"y"}},
	}}
	cyclic := tasks(proposal("b", "x", "y"))
	for name, c := range map[string]struct {
		journal replies
		answers []Answer
		want    string
		cause   store.Cause
	}{
		"small":        {journal: replies{"classify": small}, want: "b"},
		"answered":     {journal: replies{"classify-q1": small}, answers: []Answer{{"Why?", "So."}}, want: "b"},
		"large":        {journal: replies{"classify": large, "area1": tasks(a), "area2": tasks(b)}, want: "b a<b"},
		"area missing": {journal: replies{"classify": large, "area1": tasks(a)}, cause: store.ShareSpent},
		"a cycle between areas is fixed": {
			journal: replies{"classify": large, "area1": tasks(a), "area2": cyclic, "whole": tasks(b)},
			want:    "b",
		},
	} {
		plan, err := planner(t, c.journal).Make(t.Context(), Brief{Answers: c.answers})
		if query.CauseOf(err) != c.cause || plan == nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := outline(plan.Tasks); got != c.want || plan.Title != "Do it" {
			t.Errorf("%s: got %q, titled %q", name, got, plan.Title)
		}
	}
}

func TestQuestionsOnlyWhileTheyAreAllowed(t *testing.T) {
	p := planner(t, replies{"classify": classification{Size: sizeUnclear, Questions: []string{"Which?"}}})
	plan, err := p.Make(t.Context(), Brief{MayAsk: true})
	if err != nil || !slices.Equal(plan.Questions, []string{"Which?"}) {
		t.Errorf("got %+v, %v", plan, err)
	}
	if _, err := p.Make(t.Context(), Brief{}); query.CauseOf(err) != store.NoResult {
		t.Errorf("got %v", err)
	}
}

func TestCheckOfAClassification(t *testing.T) {
	for _, c := range []struct {
		reply classification
		want  string
	}{
		{classification{Size: sizeNothing, Reason: "It is there."}, ""},
		{classification{Size: sizeNothing, Reason: "-"}, "give the reason"},
		{classification{Size: sizeUnclear}, "1 to 5 short questions"},
		{classification{Size: sizeUnclear, Questions: []string{"?"}}, "1 to 5 short questions"},
		{classification{Size: sizeSmall}, "the title is empty"},
		{classification{Size: sizeSmall, Title: "a"}, "needs its task"},
		{classification{Size: sizeLarge, Title: "a"}, "1 to 8 areas"},
		{classification{Size: sizeLarge, Title: "a", Areas: []area{{Name: "one"}}}, "a name and a scope"},
	} {
		wantProblem(t, c.reply.Size, c.reply.check(nil), c.want)
	}
}

func TestCheckOfAnArea(t *testing.T) {
	d := plannerData{Area: area{Provides: []string{"x"}}, Others: []area{{Provides: []string{"y"}}}}
	wantProblem(t, "builds on another", d.check(&proposals{[]Proposal{proposal("a", "y", "X")}}), "")
	wantProblem(t, "breaks its promise", d.check(&proposals{[]Proposal{proposal("a", "", "")}}), `count on "x"`)
	wantProblem(t, "empty", d.check(&proposals{}), "there are no tasks")
	d.Existing = known
	wantProblem(t, "empty beside a backlog", d.check(&proposals{}), "")
}

func TestCheckOfAVerdict(t *testing.T) {
	gap := Gap{Title: "Add it", Evidence: "a.go:1", Criteria: []string{"It is there."}}
	for name, c := range map[string]struct {
		verdict Verdict
		want    string
	}{
		"complete":            {Verdict{Complete: true}, ""},
		"a gap":               {Verdict{Gaps: []Gap{gap}}, ""},
		"complete with a gap": {Verdict{Complete: true, Gaps: []Gap{gap}}, "complete must be true"},
		"neither":             {Verdict{}, "complete must be true"},
		"no evidence":         {Verdict{Gaps: []Gap{{Title: "Add it"}}}, "has no evidence"},
		"a gap twice":         {Verdict{Gaps: []Gap{gap, gap}}, "duplicates"},
		"too many":            {Verdict{Gaps: make([]Gap, maxGaps+1)}, "at most 10"},
	} {
		wantProblem(t, name, c.verdict.check(), c.want)
	}
}

func TestBuiltInPromptsRender(t *testing.T) {
	wantProblem(t, "TryPrompts", TryPrompts(t.TempDir()), "")
}
