package groom

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"autobuild/internal/workspace"
)

// Decisions are what a person says of findings on the command line, by their numbers.
type Decisions struct {
	Accept  []string // a number, or "all"
	Reject  []string
	Answers []string // NUMBER=TEXT
}

// Any reports whether there is a decision.
func (d Decisions) Any() bool { return len(d.Accept)+len(d.Reject)+len(d.Answers) > 0 }

// decision is what to do about one finding.
type decision struct {
	Finding
	do func(Finding) error
	// implied says that "all" covers it, so it is passed over if another decision makes it moot.
	implied bool
}

// Decide carries decisions out. If one of them names no finding that it fits, none is carried out.
func (g *Groomer) Decide(d Decisions) error {
	decisions, err := g.resolve(d)
	if err != nil {
		return err
	}
	for _, decided := range decisions {
		f, _ := g.notes.find(decided.Number) // an earlier decision may have changed it
		if !decided.implied || g.fault(f) == nil {
			err = errors.Join(err, decided.do(f))
		}
	}
	return err
}

// resolve finds what decisions are about. Those that end a task come last.
func (g *Groomer) resolve(d Decisions) (decisions []decision, problems error) {
	isDecided := func(f Finding) bool {
		return slices.ContainsFunc(decisions, func(other decision) bool { return other.Number == f.Number })
	}
	add := func(number string, fits func(Finding) error, do func(Finding) error) {
		f, err := g.numbered(number)
		if err == nil {
			err = fits(f)
		}
		if err == nil && isDecided(f) {
			err = workspace.Refuse("finding %d is named twice", f.Number)
		}
		problems = errors.Join(problems, err)
		decisions = append(decisions, decision{Finding: f, do: do})
	}
	for _, typed := range d.Answers {
		number, answer, _ := strings.Cut(typed, "=")
		fits := func(f Finding) error { return fitsAnswer(f, answer) }
		add(number, fits, func(f Finding) error { return g.Answer(f, answer) })
	}
	for _, number := range d.Reject {
		add(number, func(Finding) error { return nil }, g.Reject)
	}
	isAll := func(word string) bool { return strings.EqualFold(word, "all") }
	for _, number := range slices.DeleteFunc(slices.Clone(d.Accept), isAll) {
		add(number, fitsConsent, g.Accept)
	}
	for _, f := range g.Pending() {
		needsItsNumber := f.Asks() || f.Kind == Check // so that no command is accepted unseen
		if slices.ContainsFunc(d.Accept, isAll) && !needsItsNumber && !isDecided(f) {
			decisions = append(decisions, decision{Finding: f, do: g.Accept, implied: true})
		}
	}
	turn := map[Kind]int{AlreadyDone: 1, Duplicate: 2}
	slices.SortStableFunc(decisions, func(a, b decision) int { return turn[a.Kind] - turn[b.Kind] })
	return decisions, problems
}

func (g *Groomer) numbered(typed string) (Finding, error) {
	number, _ := strconv.Atoi(strings.TrimSpace(typed)) // none has the number 0
	if f, found := g.notes.find(number); found {
		return f, nil
	}
	return Finding{}, workspace.Refuse("no finding that waits has the number %q; "+
		"list them with: autobuild groom --pending", typed)
}

func fitsAnswer(f Finding, answer string) error {
	switch {
	case !f.Asks():
		return workspace.Refuse("finding %d is a proposal; use --accept %[1]d or --reject %[1]d", f.Number)
	case strings.TrimSpace(answer) == "":
		return workspace.Refuse(`the answer is empty; write it as --answer %d="your answer"`, f.Number)
	}
	return nil
}

func fitsConsent(f Finding) error {
	if f.Asks() {
		return workspace.Refuse(`finding %d is a question; use --answer %[1]d="your answer"`, f.Number)
	}
	return nil
}

// Person puts a finding to someone at a terminal, and returns the line that they type. It is "" if ctx ends first.
type Person func(ctx context.Context, f Finding, left int) string

// Interview goes through the pending findings with a person, and writes each decision down before it asks the next.
func (g *Groomer) Interview(ctx context.Context, ask Person) error {
	pending := g.Pending()
	for i := 0; i < len(pending) && ctx.Err() == nil; i++ {
		f, _ := g.notes.find(pending[i].Number) // an earlier decision may have changed it, or made it moot
		if g.fault(f) != nil {
			continue
		}
		typed := strings.TrimSpace(ask(ctx, f, len(pending)-i))
		word := strings.ToLower(typed)
		var err error
		switch {
		case typed == "":
		case f.Asks():
			err = g.Answer(f, typed)
		case word == "y" || word == "yes":
			err = g.Accept(f)
		case word == "n" || word == "no":
			err = g.Reject(f)
		default:
			g.warn(f.Task, "that is neither y nor n, so the proposal is left for later")
		}
		if _, refused := errors.AsType[workspace.Refusal](err); refused {
			g.warn("", err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}
