package groom

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"autobuild/backlog"
	"autobuild/internal/request/plan"
	"autobuild/internal/text"
)

// Kind is what a Finding is about.
type Kind string

// The first two kinds take an answer. The others are proposals.
const (
	Unclear     Kind = "unclear"
	TooBig      Kind = "too-big"
	AlreadyDone Kind = "already-done"
	Duplicate   Kind = "duplicate"
	Dependency  Kind = "dependency"
	Touches     Kind = "touches"
	Check       Kind = "check"
)

// longestValue bounds a check or a glob, so that a person can read all of it.
const longestValue = 1000

// Finding is one question or proposal about a task. It is model-labelled.
type Finding struct {
	Number   int    `json:"number"`
	Task     string `json:"task"`
	Title    string `json:"title"`
	Kind     Kind   `json:"kind"`
	Question string `json:"question,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Values are the globs, or the one command, or the id of the one other task.
	Values []string `json:"values,omitempty"`
}

// Asks reports whether the finding takes an answer, and not a yes or no.
func (f Finding) Asks() bool { return f.Question != "" }

func (f Finding) namesTask() bool { return f.Kind == Duplicate || f.Kind == Dependency }

// Proposal says in full what accepting the finding does.
func (f Finding) Proposal() string {
	values := strings.Join(f.Values, ", ")
	return map[Kind]string{
		AlreadyDone: "close it as done, with no check",
		Duplicate:   "drop it, and have its dependents wait for " + values,
		Dependency:  "have it wait for " + values,
		Touches:     "add to its touches: " + values,
		Check:       "add this shell command to its checks: " + values,
	}[f.Kind]
}

func (f Finding) repeats(other Finding) bool {
	sameSubject := f.Task == other.Task && f.Kind == other.Kind
	return sameSubject && f.Question == other.Question && slices.Equal(f.Values, other.Values)
}

// errMoot is the fault of a finding that would change nothing.
var errMoot = errors.New("there is no need for it any more")

// Pending lists the findings that wait for a person, by task.
func (g *Groomer) Pending() (pending []Finding) {
	for _, f := range g.notes.Findings {
		if !g.isAbout(f.Task) || g.isUnderWay(f.Task) {
			continue
		}
		if g.fault(f) == nil && g.notes.knows(g.task(f.Task)) {
			pending = append(pending, f)
		}
	}
	position := func(f Finding) int {
		i, _ := g.tasks.Index(f.Task)
		return i
	}
	slices.SortStableFunc(pending, func(a, b Finding) int { return position(a) - position(b) })
	return pending
}

// fault says why a finding cannot be applied to the tasks as they are.
func (g *Groomer) fault(f Finding) error {
	t := g.task(f.Task)
	if t == nil || !g.isOpen(t) {
		return errMoot
	}
	switch f.Kind {
	case Duplicate:
		return g.duplicateFault(t, f.Values[0])
	case Dependency:
		return g.dependencyFault(t, f.Values[0])
	case Touches:
		return listFault(f.Values, t.Touches, plan.ValidGlob, "a glob from the top of the repository")
	case Check:
		return listFault(f.Values, slices.Concat(t.Checks, g.p.Config.Checks), plan.ValidCheck, "one line of shell")
	}
	return nil
}

func listFault(values, have []string, valid func(string) bool, mustBe string) error {
	invisible := func(r rune) bool { return !unicode.IsPrint(r) }
	isNew := false
	for _, value := range values {
		if len(value) > longestValue {
			return fmt.Errorf("it is longer than %d bytes", longestValue)
		}
		if !valid(value) || strings.ContainsFunc(value, invisible) {
			return fmt.Errorf("%q is not %s", text.Head(value, 200), mustBe)
		}
		isNew = isNew || !slices.Contains(have, value)
	}
	if !isNew {
		return errMoot
	}
	return nil
}

// other finds the task that a finding about t refers to.
func (g *Groomer) other(t *backlog.Task, id string) (*backlog.Task, error) {
	other := g.task(id)
	switch {
	case other == nil:
		return nil, fmt.Errorf("no task has the id %q", text.Head(id, backlog.MaxIDBytes))
	case other == t:
		return nil, errors.New("it names the task itself")
	case other.Status == backlog.Cancelled:
		return nil, errors.New(other.ID + " is cancelled")
	}
	return other, nil
}

func (g *Groomer) dependencyFault(t *backlog.Task, id string) error {
	other, err := g.other(t, id)
	switch {
	case err != nil:
		return err
	case !g.isOpen(other) || g.waitsFor(t, other):
		return errMoot
	case g.waitsFor(other, t):
		return errors.New(other.ID + " waits for " + t.ID + ", so that would be a cycle")
	}
	return nil
}

func (g *Groomer) duplicateFault(t *backlog.Task, id string) error {
	original, err := g.other(t, id)
	if err != nil {
		return err
	}
	if original.Status.Held() && !t.Status.Held() {
		return errors.New(original.ID + " is held by its file, so neither would run")
	}
	for _, dependent := range g.dependents(t) {
		if dependent != original && g.isOpen(original) && g.waitsFor(original, dependent) {
			return fmt.Errorf("%s waits for %s, which cannot then wait for it in turn", original.ID, dependent.ID)
		}
	}
	return nil
}

// waitsFor reports whether t depends on other, directly or not.
func (g *Groomer) waitsFor(t, other *backlog.Task) bool {
	i, _ := g.tasks.Index(t.ID)
	j, _ := g.tasks.Index(other.ID)
	return slices.Contains(g.tasks.Needs(i), j)
}

// dependents are the open tasks that depend on t directly.
func (g *Groomer) dependents(t *backlog.Task) (found []*backlog.Task) {
	at, _ := g.tasks.Index(t.ID)
	for _, i := range g.tasks.BuiltOn(at) {
		if g.isOpen(g.tasks.Tasks[i]) && slices.Contains(g.tasks.Dependencies(i), at) {
			found = append(found, g.tasks.Tasks[i])
		}
	}
	return found
}
