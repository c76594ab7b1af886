package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"autobuild/backlog"
	"autobuild/internal/text"
)

// The limits of one task, in bytes.
const (
	maxTitle     = 200
	maxTaskBytes = 64 << 10
)

// Proposal is a task as a model gives it.
type Proposal struct {
	Title       string   `json:"title" jsonschema:"one imperative line"`
	Description string   `json:"description" jsonschema:"all that a session with no other context needs"`
	Criteria    []string `json:"criteria" jsonschema:"acceptance criteria, each true or false of the finished work"`
	Checks      []string `json:"checks" jsonschema:"shell commands that pass once the task is done"`
	Touches     []string `json:"touches" jsonschema:"globs of the paths that it changes"`
	Requires    []string `json:"requires" jsonschema:"names that other tasks provide, or ids of existing tasks"`
	Provides    []string `json:"provides" jsonschema:"short names of what other tasks may build on"`
}

// Task is a proposal in its place in a plan.
type Task struct {
	Proposal
	// After are the positions in the plan of the tasks that it depends on. Each is before its own.
	After []int `json:"after,omitempty"`
	// Existing are the ids of the tasks in the backlog that it depends on.
	Existing []string `json:"existing,omitempty"`
}

// Known is a task that the backlog has already.
type Known struct{ ID, Title string }

// SingleTask is a whole request as one task, with no planning.
func SingleTask(title, request string) Task {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(request), "\n")
	return Task{Proposal: Proposal{
		Title:       oneLine(cmp.Or(title, firstLine), maxTitle),
		Description: request,
		Criteria:    []string{"All that is asked above is done."},
	}}
}

// File is the task's front matter and body. ids are those of the tasks before it in the plan.
func (t Task) File(id string, ids []string) (*backlog.Task, string) {
	task := &backlog.Task{
		ID:        id,
		Title:     text.Line(t.Title),
		Status:    backlog.Todo,
		Priority:  backlog.DefaultPriority,
		DependsOn: slices.Clone(t.Existing),
		Checks:    t.Checks,
		Touches:   t.Touches,
	}
	for _, i := range t.After {
		task.DependsOn = append(task.DependsOn, ids[i])
	}
	body := strings.TrimSpace(text.Plain(t.Description)) + "\n\n## Acceptance criteria\n\n"
	for _, criterion := range t.Criteria {
		body += "- " + text.Line(criterion) + "\n"
	}
	return task, strings.TrimLeft(body, "\n")
}

// faults are what is wrong with a proposal by itself. Each reads on from the proposal's title.
func (p Proposal) faults() []string {
	faults := p.fieldFaults()
	file := backlog.Format(Task{Proposal: p}.File("id", nil))
	if len(file) > maxTaskBytes {
		return append(faults, fmt.Sprintf("is longer than %d KiB", maxTaskBytes>>10))
	}
	if len(faults) > 0 {
		return faults // the parser would only repeat them
	}
	for _, problem := range backlog.Parse("id.md", file).Problems {
		if !problem.Warning {
			faults = append(faults, "makes no valid task file: "+problem.Message)
		}
	}
	return faults
}

func (p Proposal) fieldFaults() (faults []string) {
	if wordless(p.Title) || len(p.Title) > maxTitle {
		faults = append(faults, fmt.Sprintf("needs a title of 1 to %d bytes", maxTitle))
	}
	if len(p.Criteria) == 0 || slices.ContainsFunc(p.Criteria, blank) {
		faults = append(faults, "needs acceptance criteria, none of them empty")
	}
	for _, check := range p.Checks {
		if !ValidCheck(check) {
			faults = append(faults, fmt.Sprintf("has the check %q, which is not one line of shell", check))
		}
	}
	for _, glob := range p.Touches {
		if !ValidGlob(glob) {
			faults = append(faults, fmt.Sprintf("touches %q, which is not a glob from the top of the repository", glob))
		}
	}
	return faults
}

// ValidCheck reports whether a check that a model proposes is one printable line.
func ValidCheck(check string) bool {
	printable := text.Plain(check) == check
	return printable && !blank(check) && !strings.Contains(check, "\n")
}

// ValidGlob reports whether a glob that a model proposes is well formed, and stays in the repository.
func ValidGlob(glob string) bool {
	if blank(glob) || text.Line(glob) != glob {
		return false
	}
	return doublestar.ValidatePattern(glob) && filepath.IsLocal(glob)
}

// fold is a name or a title, less its case, spacing and punctuation. A # stays, so that C# is not C.
func fold(s string) string {
	separates := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) && r != '#' }
	return strings.Join(strings.FieldsFunc(strings.ToLower(s), separates), "-")
}

// hasName reports whether names has name, in any spelling that folds to the same.
func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return fold(other) == fold(name) })
}

// wordless reports whether s is only spaces and punctuation.
func wordless(s string) bool { return fold(s) == "" }

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// oneLine puts s on one line, and cuts that to a number of bytes.
func oneLine(s string, limit int) string { return text.Head(text.Line(s), limit) }
