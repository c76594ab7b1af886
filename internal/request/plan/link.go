// Package plan turns a request into tasks. Models propose them, and plain code
// links, checks and orders what they propose.
package plan

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"autobuild/backlog"
	"autobuild/internal/text"
)

// The limits of a plan.
const (
	MaxTasks     = 100
	maxAreas     = 8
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
	// After are positions in the plan, each before this task's own. Existing are ids in the backlog.
	After    []int    `json:"after,omitempty"`
	Existing []string `json:"existing,omitempty"`
}

// Known is a task that the backlog has already.
type Known struct{ ID, Title string }

// key is a name or a title, less its case, spacing and punctuation.
func key(s string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsPunct(r) && r != '#'
	}), "-")
}

// Link turns what proposals require and provide into dependencies, and puts
// each after all that it depends on. A task depends on every provider of what it
// requires. promised are names that proposals not in this list will provide. The
// error has a line for each malformed or duplicate task, unmet requirement and cycle.
func Link(proposals []Proposal, known []Known, promised []string) ([]Task, error) {
	if len(proposals) > MaxTasks {
		return nil, fmt.Errorf("there are %d tasks, and the limit is %d; join some", len(proposals), MaxTasks)
	}
	var problems []error
	titles, ids, providers := map[string]string{}, map[string]string{}, map[string][]int{}
	for _, k := range known {
		titles[key(k.Title)], ids[strings.ToLower(k.ID)] = "the existing task "+k.ID+"; drop it, and require that id instead", k.ID
	}
	for i, p := range proposals {
		for _, name := range p.Provides {
			providers[key(name)] = append(providers[key(name)], i)
		}
	}
	tasks := make([]Task, len(proposals))
	for i, p := range proposals {
		t := &tasks[i]
		t.Proposal = p
		faults := p.faults()
		if twin, ok := titles[key(p.Title)]; ok {
			faults = append(faults, "duplicates "+twin)
		}
		titles[key(p.Title)] = "another task of this plan; keep one"
		for _, name := range p.Requires {
			if id, ok := ids[strings.ToLower(strings.TrimSpace(name))]; ok {
				t.Existing = append(t.Existing, id)
			} else if from := providers[key(name)]; len(from) > 0 {
				if len(from) > 1 { // it may add to what another begins
					from = slices.DeleteFunc(slices.Clone(from), func(j int) bool { return j == i })
				}
				t.After = append(t.After, from...)
			} else if !slices.ContainsFunc(promised, func(s string) bool { return key(s) == key(name) }) {
				faults = append(faults, fmt.Sprintf("requires %q, which no task provides; add such a task, or drop it if the code has it already", name))
			}
		}
		for _, fault := range faults {
			problems = append(problems, fmt.Errorf("%q %s", text.Head(p.Title, maxTitle), fault))
		}
	}
	ordered, cycles := order(tasks)
	if err := errors.Join(append(problems, cycles...)...); err != nil {
		return nil, err
	}
	return ordered, nil
}

// faults are what is wrong with a proposal by itself.
func (p Proposal) faults() (faults []string) {
	blank := func(s string) bool { return strings.TrimSpace(s) == "" }
	if key(p.Title) == "" || len(p.Title) > maxTitle {
		faults = append(faults, fmt.Sprintf("needs a title of 1 to %d bytes", maxTitle))
	}
	if len(p.Criteria) == 0 || slices.ContainsFunc(p.Criteria, blank) {
		faults = append(faults, "needs acceptance criteria, none of them empty")
	}
	for _, check := range p.Checks {
		if blank(check) || text.Plain(check) != check || strings.Contains(check, "\n") {
			faults = append(faults, fmt.Sprintf("has the check %q, which is not one line of shell", check))
		}
	}
	for _, glob := range p.Touches {
		if blank(glob) || text.Line(glob) != glob || !doublestar.ValidatePattern(glob) || !filepath.IsLocal(glob) {
			faults = append(faults, fmt.Sprintf("touches %q, which is not a glob from the top of the repository", glob))
		}
	}
	t, body := Task{Proposal: p}.File("id", nil)
	if data := backlog.Format(t, body); len(data) > maxTaskBytes {
		faults = append(faults, fmt.Sprintf("is longer than %d KiB", maxTaskBytes>>10))
	} else if len(faults) == 0 {
		for _, problem := range backlog.Parse("id.md", data).Problems {
			if !problem.Warning {
				faults = append(faults, "makes no valid task file: "+problem.Message)
			}
		}
	}
	return faults
}

// order sorts tasks, dependencies first and otherwise as they came, and renumbers After.
func order(tasks []Task) (ordered []Task, cycles []error) {
	placed := map[int]int{}
	var visit func(i int, path []int)
	visit = func(i int, path []int) {
		if _, done := placed[i]; done {
			return
		}
		if start := slices.Index(path, i); start >= 0 {
			var names []string
			for _, j := range append(slices.Clone(path[start:]), i) {
				names = append(names, fmt.Sprintf("%q", text.Head(tasks[j].Title, maxTitle)))
			}
			cycles = append(cycles, errors.New("there is a cycle: "+strings.Join(names, " needs ")+"; drop a requirement, or join the tasks"))
			return
		}
		t, after := tasks[i], []int(nil)
		for _, j := range sorted(t.After) {
			visit(j, append(path, i))
			after = append(after, placed[j])
		}
		t.After, t.Existing = sorted(after), sorted(t.Existing)
		placed[i], ordered = len(ordered), append(ordered, t)
	}
	for i := range tasks {
		visit(i, nil)
	}
	return ordered, cycles
}

func sorted[T int | string](s []T) []T { return slices.Compact(slices.Sorted(slices.Values(s))) }

// File is the task's front matter and body. ids are those of the tasks before it in the plan.
func (t Task) File(id string, ids []string) (*backlog.Task, string) {
	task := &backlog.Task{
		ID: id, Title: text.Line(t.Title), Status: backlog.Todo, Priority: backlog.DefaultPriority,
		DependsOn: slices.Clone(t.Existing), Checks: t.Checks, Touches: t.Touches,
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
