package plan

import (
	"context"
	"errors"
	"fmt"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/event"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

// The kinds of session, as package prompt names them.
const (
	KindClassify = "classify"
	KindPlanner  = "planner"
	KindValidate = "validate"
)

// Journal keeps what sessions have replied, by the name of the step. It is safe for concurrent use.
type Journal interface {
	// Earlier returns a step's turns so far, and how many tries it has in all.
	Earlier(step string) (turns []query.Turn, tries int)
	Keep(step string, t query.Turn) error
}

// Answer is a question that a person has answered.
type Answer struct{ Question, Answer string }

// Brief is what every session is told. Prompts see its fields.
type Brief struct {
	Request  string
	Answers  []Answer
	Checks   []string // that run for every task
	Existing []Known
	MayAsk   bool
}

// Planner starts the read-only sessions that plan one request, and that validate its result.
type Planner struct {
	query.Asker
	Run     string // starts the names of their log folders
	Commit  string // what they read
	Journal Journal
	Events  event.Sink
	// Budget says what they may still spend.
	Budget func() budget.Budget
}

// step is one question to a model.
type step struct {
	name  string // in the journal, and in the names of its log folders
	doing string // what the user is told
	data  any    // fills in the prompt
	limit budget.Cap
}

// ask gets the reply to a step, from the journal if that has it.
func ask[T any](ctx context.Context, p Planner, s step, q query.Question[T]) (*T, error) {
	rendered, err := prompt.Render(p.Root, q.Kind, s.data)
	if err != nil {
		return nil, &query.Failure{Cause: store.CannotStart, Message: err.Error()}
	}
	q.Name = p.Run + "-" + s.name
	q.Commit = p.Commit
	q.Prompt = rendered
	q.Data = s.data
	q.Cap = s.limit
	q.Earlier, q.Tries = p.Journal.Earlier(s.name)
	q.Keep = func(t query.Turn) error { return p.Journal.Keep(s.name, t) }
	q.Starting = func(problem error) {
		if problem != nil {
			p.Events.Say(event.Retrying, "", s.doing+" again: "+oneLine(problem.Error(), 400))
		} else {
			p.Events.Say(event.Note, "", s.doing)
		}
	}
	reply, _, err := query.Ask(ctx, p.Asker, q) // the journal has the cost
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.doing, err)
	}
	return reply, nil
}

// share is one of n equal parts of the budget.
func (p Planner) share(n int) budget.Cap {
	// If it is used up the cap is Nothing, under which the replies in the journal still count.
	limit, _ := p.Budget().Share(n)
	return limit
}

// TryPrompts finds what is wrong with the project's own prompts, before anything is spent.
func TryPrompts(root string) error {
	try := func(kind string, data any) error {
		_, err := prompt.Render(root, kind, data)
		return err
	}
	return errors.Join(
		try(KindClassify, classifyData{}),
		try(KindPlanner, plannerData{}),
		try(KindValidate, validateData{}),
	)
}
