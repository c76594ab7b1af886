package review

import (
	"strings"
	"testing"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/reaper/reasons"
)

func TestGraveAndSomeNotableWorkComesBeforeQuestions(t *testing.T) {
	item := func(id string, stage Stage, weight, unblocks int) *Item {
		return &Item{
			Detail:   &status.Detail{Row: status.Row{ID: id}},
			Stage:    stage,
			Reasons:  []reasons.Reason{{Weight: weight}},
			Unblocks: make([]string, unblocks),
		}
	}
	items := []*Item{
		item("plain", Landed, 0, 0),
		item("large", InReview, reasons.Notable-1, 9),
		item("question", Waiting, 0, 0),
		item("held", Waiting, reasons.Grave, 0),
		item("bottleneck", Waiting, 0, 7),
		item("grave", Landed, reasons.Grave, 0),
		item("graver", InReview, 2*reasons.Grave, 0),
	}
	for _, id := range []string{"n1", "n2", "n3", "n4"} {
		items = append(items, item(id, Landed, reasons.Notable, 0))
	}
	Sort(items)
	var ids []string
	for _, it := range items {
		ids = append(ids, it.ID)
	}
	if got := strings.Join(ids, " "); got != "graver grave n1 n2 n3 bottleneck held question n4 large plain" {
		t.Error("the order is", got)
	}
}

func changing(path string, start int, lines ...string) []Part {
	hunk := git.Hunk{NewStart: start}
	for _, line := range lines {
		hunk.Lines = append(hunk.Lines, git.PatchLine{Sign: line[0], Text: line[1:]})
	}
	return []Part{{Files: []git.FilePatch{{Path: path, Hunks: []git.Hunk{hunk}}}}}
}

func TestWhatWasReadGoesByTheChangedLines(t *testing.T) {
	read := store.Mark{Lines: digest(changing("a.go", 1, " above", "-old", "+new")), Waited: "held"}
	for name, c := range map[string]struct {
		parts  []Part
		stage  Stage
		waited string
		want   bool
	}{
		"it landed further down":      {changing("a.go", 9, " other", "-old", "+new"), Landed, "", true},
		"it still waits":              {changing("a.go", 1, "-old", "+new"), Waiting, "held", true},
		"it waits for something else": {changing("a.go", 1, "-old", "+new"), Waiting, "checks", false},
		"another line":                {changing("a.go", 1, "-old", "+newer"), Landed, "", false},
		"another file":                {changing("b.go", 1, "-old", "+new"), Landed, "", false},
		"the reverse":                 {changing("a.go", 1, "+old", "-new"), Landed, "", false},
	} {
		it := Item{Detail: &status.Detail{}, Stage: c.stage, mark: store.Mark{Lines: digest(c.parts), Waited: c.waited}}
		if it.isCoveredBy(read) != c.want {
			t.Errorf("%s: read should be %v", name, c.want)
		}
	}
}

func TestAPersonsCommitsAreNoQuestionOfTheAgents(t *testing.T) {
	it := Item{Detail: &status.Detail{Row: status.Row{Cause: store.Question, Worktree: "open"}}}
	before := it.ReasonIsAgents()
	it.AddedTo = true
	if !before || it.ReasonIsAgents() {
		t.Error("the reason is put down to the wrong party")
	}
}
