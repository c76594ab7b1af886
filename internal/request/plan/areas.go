package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"autobuild/internal/budget"
	"autobuild/session/query"
)

// area is a part of a large request, which one session plans.
type area struct {
	Name     string   `json:"name"`
	Scope    string   `json:"scope"`
	Provides []string `json:"provides" jsonschema:"short names of what other areas may build on"`
}

// plannerData fills in a planner's prompt.
type plannerData struct {
	Brief
	Area   area
	Others []area
	// Draft and Problems are set when the areas' plans do not fit together.
	Draft, Problems string
}

// proposals is a planner's reply.
type proposals struct {
	Tasks []Proposal `json:"tasks"`
}

// planAreas plans each area, and links their tasks. If those do not fit together, one more session fixes the whole.
func (p Planner) planAreas(ctx context.Context, b Brief, areas []area) ([]Task, error) {
	draft, err := p.proposeForAll(ctx, b, areas)
	if err != nil {
		return nil, err
	}
	tasks, problems := Link(draft, b.Existing, nil)
	if problems == nil {
		return tasks, nil
	}
	fixed, err := p.fixDraft(ctx, b, draft, problems)
	if err != nil {
		return nil, err
	}
	return Link(fixed, b.Existing, nil)
}

// proposeForAll runs a planner for each area, side by side, and returns their tasks in the order of the areas.
func (p Planner) proposeForAll(ctx context.Context, b Brief, areas []area) ([]Proposal, error) {
	replies := make([][]Proposal, len(areas))
	errs := make([]error, len(areas))

	// Under a cap of nothing only the journal can reply. An area whose plan is there needs no share of the budget.
	var unplanned []int
	for i := range areas {
		replies[i], errs[i] = p.proposeFor(ctx, b, areas, i, budget.Nothing)
		if errs[i] != nil {
			unplanned = append(unplanned, i)
		}
	}

	limit := p.share(len(unplanned))
	slots := make(chan struct{}, p.Config.MaxParallel)
	var wg sync.WaitGroup
	for _, i := range unplanned {
		wg.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			replies[i], errs[i] = p.proposeFor(ctx, b, areas, i, limit)
		})
	}
	wg.Wait()
	return slices.Concat(replies...), cmp.Or(errs...)
}

// proposeFor asks for the tasks of areas[i].
func (p Planner) proposeFor(ctx context.Context, b Brief, areas []area, i int, limit budget.Cap) ([]Proposal, error) {
	data := plannerData{Brief: b, Area: areas[i], Others: slices.Delete(slices.Clone(areas), i, i+1)}
	return p.propose(ctx, fmt.Sprintf("area%d", i+1), "planning "+oneLine(data.Area.Name, 80), data, limit)
}

// fixDraft shows a session all the areas' tasks and what is wrong with them, and asks for the whole plan anew.
func (p Planner) fixDraft(ctx context.Context, b Brief, draft []Proposal, problems error) ([]Proposal, error) {
	written, err := json.MarshalIndent(proposals{draft}, "", " ")
	if err != nil {
		return nil, err
	}
	data := plannerData{Brief: b, Draft: string(written), Problems: problems.Error()}
	doing := "fixing the whole plan (" + oneLine(data.Problems, 300) + ")"
	return p.propose(ctx, "whole", doing, data, p.share(1))
}

func (p Planner) propose(
	ctx context.Context, name, doing string, data plannerData, limit budget.Cap,
) ([]Proposal, error) {
	s := step{name: name, doing: doing, data: data, limit: limit}
	reply, err := ask(ctx, p, s, query.Question[proposals]{Kind: KindPlanner, Check: data.check})
	if err != nil {
		return nil, err
	}
	return reply.Tasks, nil
}

// check finds what can be told of an area's plan without the others'.
func (d plannerData) check(reply *proposals) error {
	if len(reply.Tasks) == 0 {
		if len(d.Existing) == 0 {
			return errors.New("there are no tasks")
		}
		return nil // the backlog may cover the whole area
	}
	var promised, provided []string
	for _, other := range d.Others {
		promised = append(promised, other.Provides...)
	}
	for _, task := range reply.Tasks {
		provided = append(provided, task.Provides...)
	}
	_, err := Link(reply.Tasks, d.Existing, promised)
	for _, name := range d.Area.Provides {
		if !hasName(provided, name) {
			err = errors.Join(err, fmt.Errorf("other areas count on %q, which none of these tasks provides", name))
		}
	}
	return err
}
