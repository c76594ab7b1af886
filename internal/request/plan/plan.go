package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

// The kinds of session, as package prompts names them.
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

// Planner is where one run's sessions are asked.
type Planner struct {
	query.Asker
	Run     string // starts the names of their log folders
	Commit  string // what they read
	Journal Journal
	Events  event.Sink
	// Budget says what they may still spend.
	Budget func() budget.Budget
}

// Plan is what a request came to: tasks, questions or, with neither, the Reason why nothing is needed.
type Plan struct {
	Title     string
	Tasks     []Task
	Questions []string
	Reason    string
}

type area struct {
	Name     string   `json:"name"`
	Scope    string   `json:"scope"`
	Provides []string `json:"provides" jsonschema:"short names of what other areas may build on"`
}

type classification struct {
	Size      string    `json:"size"`
	Title     string    `json:"title" jsonschema:"the whole change, in one imperative line"`
	Task      *Proposal `json:"task,omitempty" jsonschema:"of a small request"`
	Areas     []area    `json:"areas,omitempty" jsonschema:"of a large request"`
	Questions []string  `json:"questions,omitempty" jsonschema:"of an unclear request"`
	Reason    string    `json:"reason,omitempty" jsonschema:"why nothing is needed"`
}

type proposals struct {
	Tasks []Proposal `json:"tasks"`
}

type classifyData struct {
	Brief
	MaxAreas int
}

type plannerData struct {
	Brief
	Area   area
	Others []area
	// Draft and Problems are set when the areas' plans do not fit together.
	Draft, Problems string
}

// TryPrompts finds what is wrong with the project's own prompts, before anything is spent.
func TryPrompts(root string) (err error) {
	for kind, data := range map[string]any{KindClassify: classifyData{}, KindPlanner: plannerData{}, KindValidate: validateData{}} {
		_, bad := prompt.Render(root, kind, data)
		err = errors.Join(err, bad)
	}
	return err
}

// put asks one step's question, with the prompt of its kind filled in from data.
func put[T any](ctx context.Context, d Planner, step, doing string, data any, limit budget.Cap, q query.Question[T]) (reply *T, err error) {
	if q.Prompt, err = prompt.Render(d.Root, q.Kind, data); err != nil {
		return nil, &query.Failure{Cause: store.CannotStart, Message: err.Error()}
	}
	q.Name, q.Commit, q.Cap, q.Data = d.Run+"-"+step, d.Commit, limit, data
	q.Earlier, q.Tries = d.Journal.Earlier(step)
	q.Keep = func(t query.Turn) error { return d.Journal.Keep(step, t) }
	q.Starting = func(problem error) {
		if problem != nil {
			d.Events.Say(event.Retrying, "", doing+" again: "+text.Head(text.Line(problem.Error()), 400))
		} else {
			d.Events.Say(event.Note, "", doing)
		}
	}
	reply, _, err = query.Ask(ctx, d.Asker, q)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", doing, err)
	}
	return reply, nil
}

// share is one of n equal parts of the budget.
func (d Planner) share(n int) budget.Cap {
	// If it is used up the cap is Nothing, under which the replies in the journal still count.
	limit, _ := d.Budget().Share(n)
	return limit
}

// Make plans a request. Called again with the same journal, it repeats no finished session.
func Make(ctx context.Context, d Planner, b Brief) (*Plan, error) {
	sizes := []any{"small", "large", "nothing"}
	if b.MayAsk {
		sizes = append(sizes, "unclear")
	}
	step := KindClassify
	if len(b.Answers) > 0 {
		step += fmt.Sprintf("-q%d", len(b.Answers))
	}
	c, err := put(ctx, d, step, "sizing up the request", classifyData{b, maxAreas}, d.share(1), query.Question[classification]{
		Kind:  KindClassify,
		Shape: func(s *jsonschema.Schema) { s.Properties["size"].Enum = sizes },
		Check: func(c *classification) error { return c.check(b.Existing) },
	})
	if err != nil {
		return nil, err
	}
	p := &Plan{Title: text.Head(text.Line(c.Title), maxTitle)}
	switch c.Size {
	case "unclear":
		p.Questions = c.Questions
	case "nothing":
		p.Reason = c.Reason
	case "small":
		p.Tasks, err = Link([]Proposal{*c.Task}, b.Existing, nil)
	default:
		p.Tasks, err = planAreas(ctx, d, b, c.Areas)
		p.Reason = "no planner found anything left to do"
	}
	return p, err
}

func (c *classification) check(known []Known) error {
	const maxQuestions, maxQuestionBytes = 5, 2 << 10
	switch {
	case c.Size == "unclear":
		if len(c.Questions) == 0 || len(c.Questions) > maxQuestions ||
			slices.ContainsFunc(c.Questions, func(q string) bool { return key(q) == "" || len(q) > maxQuestionBytes }) {
			return fmt.Errorf("an unclear request needs 1 to %d short questions", maxQuestions)
		}
	case c.Size == "nothing":
		if key(c.Reason) == "" {
			return errors.New("give the reason why nothing is needed")
		}
	case key(c.Title) == "":
		return errors.New("the title is empty")
	case c.Size == "small" && c.Task == nil:
		return errors.New("a small request needs its task")
	case c.Size == "small":
		_, err := Link([]Proposal{*c.Task}, known, nil)
		return err
	case len(c.Areas) == 0 || len(c.Areas) > maxAreas:
		return fmt.Errorf("a large request needs 1 to %d areas", maxAreas)
	case slices.ContainsFunc(c.Areas, func(a area) bool { return key(a.Name) == "" || key(a.Scope) == "" }):
		return errors.New("each area needs a name and a scope")
	}
	return nil
}

// planAreas runs a planner per area, side by side. If their plans do not fit together, one more fixes the whole.
func planAreas(ctx context.Context, d Planner, b Brief, areas []area) ([]Task, error) {
	var (
		wg      sync.WaitGroup
		slots   = make(chan struct{}, d.Config.MaxParallel)
		replies = make([]*proposals, len(areas))
		errs    = make([]error, len(areas))
		open    []int
	)
	planArea := func(i int, limit budget.Cap) {
		data := plannerData{Brief: b, Area: areas[i], Others: slices.Delete(slices.Clone(areas), i, i+1)}
		replies[i], errs[i] = put(ctx, d, fmt.Sprintf("area%d", i+1), "planning "+text.Head(text.Line(data.Area.Name), 80), data, limit,
			query.Question[proposals]{Kind: KindPlanner, Check: data.check})
	}
	for i := range areas { // an area whose plan is in the journal needs no share
		if planArea(i, budget.Nothing); errs[i] != nil {
			open = append(open, i)
		}
	}
	limit := d.share(len(open))
	for _, i := range open {
		wg.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			planArea(i, limit)
		})
	}
	wg.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	var all proposals
	for _, reply := range replies {
		all.Tasks = append(all.Tasks, reply.Tasks...)
	}
	tasks, misfit := Link(all.Tasks, b.Existing, nil)
	if misfit == nil {
		return tasks, nil
	}
	draft, err := json.MarshalIndent(all, "", " ")
	if err != nil {
		return nil, err
	}
	data := plannerData{Brief: b, Draft: string(draft), Problems: misfit.Error()}
	whole, err := put(ctx, d, "whole", "fixing the whole plan ("+text.Head(text.Line(misfit.Error()), 300)+")", data, d.share(1),
		query.Question[proposals]{Kind: KindPlanner, Check: data.check})
	if err != nil {
		return nil, err
	}
	return Link(whole.Tasks, b.Existing, nil)
}

// check finds what can be told of an area's plan without the others'.
func (d plannerData) check(reply *proposals) error {
	if len(reply.Tasks) == 0 && len(d.Existing) == 0 {
		return errors.New("there are no tasks")
	}
	var promised []string
	for _, other := range d.Others {
		promised = append(promised, other.Provides...)
	}
	_, err := Link(reply.Tasks, d.Existing, promised)
	for _, name := range d.Area.Provides {
		provides := func(p Proposal) bool {
			return slices.ContainsFunc(p.Provides, func(s string) bool { return key(s) == key(name) })
		}
		if len(reply.Tasks) > 0 && !slices.ContainsFunc(reply.Tasks, provides) {
			err = errors.Join(err, fmt.Errorf("other areas count on %q, which none of these tasks provides", name))
		}
	}
	return err
}

// Whole is a request as one task, with no planning.
func Whole(title, request string) Task {
	first, _, _ := strings.Cut(strings.TrimSpace(request), "\n")
	return Task{Proposal: Proposal{
		Title: text.Head(text.Line(cmp.Or(title, first)), maxTitle), Description: request, Criteria: []string{"All that is asked above is done."},
	}}
}
