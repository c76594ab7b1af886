package groom

import (
	"errors"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// reply is what the model makes of a batch of tasks.
type reply struct {
	Tasks []review `json:"tasks" jsonschema:"one entry for each task that you were asked to read"`
}

type review struct {
	ID          string   `json:"id"`
	Questions   []string `json:"questions,omitempty" jsonschema:"what only its owner can settle"`
	TooBig      string   `json:"too_big,omitempty" jsonschema:"if it is: why, and how it would split"`
	AlreadyDone string   `json:"already_done,omitempty" jsonschema:"if it is: the files and lines that show it"`
	DuplicateOf *link    `json:"duplicate_of,omitempty"`
	DependsOn   []link   `json:"depends_on,omitempty" jsonschema:"tasks that it lacks among its dependencies"`
	Touches     []string `json:"touches,omitempty" jsonschema:"globs of the paths that it will change"`
	Checks      []string `json:"checks,omitempty" jsonschema:"shell commands that pass only once it is done"`
}

type link struct {
	ID     string `json:"id" jsonschema:"of the other task"`
	Reason string `json:"reason"`
}

const scopeQuestion = "It looks too big for one session. Which part is this task for?"

// findings lists what a review says. Those that would end the task come first, since they make the others moot.
func (r review) findings() (all []Finding) {
	if reason := sentence(r.AlreadyDone); reason != "" {
		all = append(all, Finding{Kind: AlreadyDone, Reason: reason})
	}
	if r.DuplicateOf != nil && r.DuplicateOf.ID != "" {
		all = append(all, r.DuplicateOf.finding(Duplicate))
	}
	if reason := sentence(r.TooBig); reason != "" {
		all = append(all, Finding{Kind: TooBig, Question: scopeQuestion, Reason: reason})
	}
	for _, asked := range r.Questions {
		if question := sentence(asked); question != "" {
			all = append(all, Finding{Kind: Unclear, Question: question})
		}
	}
	for _, dependency := range r.DependsOn {
		all = append(all, dependency.finding(Dependency))
	}
	if len(r.Touches) > 0 {
		all = append(all, Finding{Kind: Touches, Values: r.Touches})
	}
	for _, check := range r.Checks {
		all = append(all, Finding{Kind: Check, Values: []string{strings.TrimSpace(check)}})
	}
	return all
}

func (l link) finding(kind Kind) Finding {
	return Finding{Kind: kind, Reason: sentence(l.Reason), Values: []string{strings.TrimSpace(l.ID)}}
}

// sentence makes the model's words one short, plain line. It is "" for a word that only leaves the field empty.
func sentence(s string) string {
	s = text.Head(text.Line(s), 1000)
	if slices.Contains([]string{"no", "false", "none", "null", "n/a"}, strings.ToLower(strings.Trim(s, "."))) {
		return ""
	}
	return s
}

// take keeps what a reply has found of a batch, and returns the tasks that it leaves out.
// A bad proposal is discarded, since asking again would pay for the whole batch twice.
func (g *Groomer) take(r *reply, batch []page) (left []page) {
	left = slices.Clone(batch)
	for _, review := range r.Tasks {
		isReviewed := func(p page) bool { return strings.EqualFold(p.task.ID, strings.TrimSpace(review.ID)) }
		at := slices.IndexFunc(batch, isReviewed)
		if at < 0 {
			id := text.Head(review.ID, 200)
			g.warn("", "discarded what the model said of "+id+", which it was not asked to read")
			continue
		}
		t := batch[at].task
		if slices.ContainsFunc(left, isReviewed) {
			left = slices.DeleteFunc(left, isReviewed)
			g.notes.begin(t, g.commit)
			g.report.Read = append(g.report.Read, t.ID)
		}
		for _, f := range review.findings() {
			f.Task, f.Title = t.ID, t.Title
			g.keep(f)
		}
	}
	return left
}

// keep adds a finding to the notebook, if it is sound.
func (g *Groomer) keep(f Finding) {
	err := g.fault(f)
	if err == nil && f.namesTask() {
		f.Values = []string{g.task(f.Values[0]).ID}
		if g.leadsTo(f.Kind, f.Values[0], f.Task, map[string]bool{}) {
			err = errors.New("with the other proposals it would make a cycle")
		}
	}
	switch {
	case err == nil:
		g.notes.add(f)
	case !errors.Is(err, errMoot):
		g.warn(f.Task, "discarded a proposal ("+string(f.Kind)+"): "+err.Error())
	}
}

// leadsTo reports whether one task would lead to another, if all the proposals of a kind were accepted.
func (g *Groomer) leadsTo(kind Kind, from, to string, seen map[string]bool) bool {
	i, found := g.tasks.Index(from)
	if from == to || seen[from] || !found {
		return from == to
	}
	seen[from] = true
	var next []string
	for _, f := range g.notes.Findings {
		if f.Kind == kind && f.Task == from {
			next = append(next, f.Values[0])
		}
	}
	if kind == Dependency {
		for _, d := range g.tasks.Dependencies(i) {
			next = append(next, g.tasks.Tasks[d].ID)
		}
	}
	return slices.ContainsFunc(next, func(id string) bool { return g.leadsTo(kind, id, to, seen) })
}
