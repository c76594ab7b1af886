// Package plan turns a request into tasks, and judges whether their result does all that was asked.
//
// Models propose, and plain code links, checks and orders what they propose. A first session, the classifier,
// sizes up the request. It writes the one task of a small request itself, and splits a large one into areas,
// each of which gets a session of its own.
package plan

import "context"

// Plan is what a request came to: tasks, questions or, with neither, the Reason why nothing is needed.
type Plan struct {
	Title     string
	Tasks     []Task
	Questions []string
	Reason    string
}

// Make plans a request. Called again with the same journal, it repeats no finished session.
func (p Planner) Make(ctx context.Context, b Brief) (*Plan, error) {
	c, err := p.classify(ctx, b)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Title: oneLine(c.Title, maxTitle)}
	switch c.Size {
	case sizeUnclear:
		plan.Questions = c.Questions
	case sizeNothing:
		plan.Reason = c.Reason
	case sizeSmall:
		plan.Tasks, err = Link([]Proposal{*c.Task}, b.Existing, nil)
	default:
		plan.Tasks, err = p.planAreas(ctx, b, c.Areas)
		plan.Reason = "no planner found anything left to do"
	}
	return plan, err
}
