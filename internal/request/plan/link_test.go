package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"autobuild/backlog"
)

// proposal is a valid one. requires and provides are lists with commas between.
func proposal(title, requires, provides string) Proposal {
	list := func(s string) []string {
		return append([]string{}, strings.FieldsFunc(s, func(r rune) bool { return r == ',' })...)
	}
	return Proposal{
		Title: title, Criteria: []string{"It works."}, Checks: []string{}, Touches: []string{},
		Requires: list(requires), Provides: list(provides),
	}
}

// outline writes each task's title, and after it what the task depends on.
func outline(tasks []Task) string {
	var parts []string
	for _, t := range tasks {
		names := []string{t.Title}
		for _, i := range t.After {
			names = append(names, tasks[i].Title)
		}
		parts = append(parts, strings.Join(append(names, t.Existing...), "<"))
	}
	return strings.Join(parts, " ")
}

// wantProblem checks that err says want, or is nil if want is empty.
func wantProblem(t *testing.T, name string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

var known = []Known{{ID: "T-1", Title: "Add the parser"}}

func TestLinkOrdersTasks(t *testing.T) {
	for want, proposals := range map[string][]Proposal{
		"a b":             {proposal("a", "", ""), proposal("b", "", "")},
		"b a<b":           {proposal("a", "The API", ""), proposal("b", "", "the_api")},
		"a<T-1":           {proposal("a", " t-1 ,T-1", "")},
		"b c a<b<c":       {proposal("a", "db", ""), proposal("b", "", "db"), proposal("c", "", "db")},
		"begin add<begin": {proposal("add", "db", "db"), proposal("begin", "", "db")},
		"a":               {proposal("a", "Promised", "")},
		"C C#":            {proposal("C", "", ""), proposal("C#", "", "")},
	} {
		tasks, err := Link(proposals, known, []string{"promised"})
		if got := outline(tasks); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestLinkNamesProblems(t *testing.T) {
	for want, proposals := range map[string][]Proposal{
		`"a" requires "x", which no task provides`: {proposal("a", "x", "")},
		`"A!" duplicates another task`:             {proposal("a", "", ""), proposal("A!", "", "")},
		"duplicates the existing task T-1":         {proposal("add the  parser.", "", "")},
		`cycle: "a" needs "b" needs "a";`:          {proposal("a", "y", "x"), proposal("b", "x", "y")},
		`cycle: "a" needs "a";`:                    {proposal("a", "x", "x")},
		"there are 101 tasks":                      make([]Proposal, MaxTasks+1),
	} {
		_, err := Link(proposals, known, nil)
		wantProblem(t, "Link", err, want)
	}
}

func TestFaultsOfAProposal(t *testing.T) {
	for _, c := range []struct {
		spoil func(*Proposal)
		want  string
	}{
		{func(p *Proposal) { p.Title = "..." }, "needs a title"},
		{func(p *Proposal) { p.Title = strings.Repeat("a", maxTitle+1) }, "needs a title"},
		{func(p *Proposal) { p.Criteria = nil }, "needs acceptance criteria"},
		{func(p *Proposal) { p.Criteria = []string{"ok", " "} }, "needs acceptance criteria"},
		{func(p *Proposal) { p.Checks = []string{"a\nb"} }, "not one line of shell"},
		{func(p *Proposal) { p.Checks = []string{"a\x1b[2K"} }, "not one line of shell"},
		{func(p *Proposal) { p.Touches = []string{"../a"} }, "not a glob"},
		{func(p *Proposal) { p.Touches = []string{"a["} }, "not a glob"},
		{func(p *Proposal) { p.Description = strings.Repeat("a", maxTaskBytes) }, "longer than 64 KiB"},
	} {
		p := proposal("a", "", "")
		c.spoil(&p)
		if faults := p.faults(); len(faults) != 1 || !strings.Contains(faults[0], c.want) {
			t.Errorf("got %q, want %q", faults, c.want)
		}
	}
}

func TestATaskFileParses(t *testing.T) {
	task := SingleTask("", "  Add a flag\nIt is -v.")
	task.After, task.Existing = []int{1}, []string{"T-1"}
	front, body := task.File("c", []string{"a", "b"})
	got := backlog.Parse("c.md", backlog.Format(front, body))
	if got.Title != "Add a flag" || !slices.Equal(got.DependsOn, []string{"T-1", "b"}) {
		t.Errorf("got %+v", got)
	}
	if want := "Add a flag\nIt is -v.\n\n## Acceptance criteria\n\n- All that is asked above is done.\n"; body != want {
		t.Errorf("the body is %q", body)
	}
}
