package pr

import (
	"reflect"
	"strings"
	"testing"

	"autobuild/integrate/forge"
	"autobuild/internal/testkit/gittest"
)

func TestNoPartOfABodyCrowdsOutAnother(t *testing.T) {
	repo := gittest.New(t)
	commit := gittest.Commit(t, repo, gittest.Files{
		".github/PULL_REQUEST_TEMPLATE.md": "- [ ] Tested\n",
		"docs/pull_request_template.md":    "a later one",
	})
	body := Body{Share: 100}
	body.Quote("## Long\n\n", strings.Repeat("word ", 1000))
	body.Quote("## Empty\n\n", " \n")
	if err := body.AddTemplate(repo, commit); err != nil {
		t.Fatal(err)
	}
	got := body.String()
	if len(got) > 150 || strings.Contains(got, "Empty") || !strings.HasSuffix(got, "\n\n---\n\n- [ ] Tested") {
		t.Errorf("got %q", got)
	}
}

func TestFactsAreReplacedUnlessAPersonTookThemOut(t *testing.T) {
	facts := func(work string) string { return mark{Work: work}.String() + work + "\n" + factsEnd }
	edited := withFacts("Mine\n"+facts("old")+"\nMine too", facts("new"))
	if edited != "Mine\n"+facts("new")+"\nMine too" || readMark(edited).Work != "new" {
		t.Errorf("got %q", edited)
	}
	if got := withFacts("All mine", facts("new")); got != "All mine" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyNewFeedbackFromWritersReachesASession(t *testing.T) {
	fresh := forge.Feedback{ID: "fresh", Writer: true, Body: "Rename it"}
	unseen, vetoed := unseenFeedback([]forge.Feedback{
		{ID: "stranger", Body: mark{Seen: []string{"fresh"}}.String(), AsksChanges: true},
		{ID: "recorded", Writer: true, Body: "Old"},
		{ID: "answered", Writer: true, AsksChanges: true},
		{ID: "ours", Writer: true, Body: mark{Seen: []string{"answered"}}.String()},
		{ID: "blank", Writer: true, Body: " "},
		fresh,
	}, []string{"recorded"})
	if !reflect.DeepEqual(unseen, []forge.Feedback{fresh}) || !vetoed {
		t.Errorf("got %+v, vetoed: %v", unseen, vetoed)
	}
}
