package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"autobuild/session/query"
)

// The sizes that the classifier chooses from.
const (
	sizeSmall   = "small"
	sizeLarge   = "large"
	sizeNothing = "nothing"
	sizeUnclear = "unclear"
)

// The limits of a classification.
const (
	maxAreas         = 8
	maxQuestions     = 5
	maxQuestionBytes = 2 << 10
)

// classifyData fills in the classifier's prompt.
type classifyData struct {
	Brief
	MaxAreas int
}

// classification is the classifier's reply.
type classification struct {
	Size      string    `json:"size"`
	Title     string    `json:"title" jsonschema:"the whole change, in one imperative line"`
	Task      *Proposal `json:"task,omitempty" jsonschema:"of a small request"`
	Areas     []area    `json:"areas,omitempty" jsonschema:"of a large request"`
	Questions []string  `json:"questions,omitempty" jsonschema:"of an unclear request"`
	Reason    string    `json:"reason,omitempty" jsonschema:"why nothing is needed"`
}

// classify has a session size up the request.
func (p Planner) classify(ctx context.Context, b Brief) (*classification, error) {
	sizes := []any{sizeSmall, sizeLarge, sizeNothing}
	if b.MayAsk {
		sizes = append(sizes, sizeUnclear)
	}
	s := step{name: KindClassify, doing: "sizing up the request", data: classifyData{b, maxAreas}, limit: p.share(1)}
	if len(b.Answers) > 0 { // more answers make it another question
		s.name += fmt.Sprintf("-q%d", len(b.Answers))
	}
	return ask(ctx, p, s, query.Question[classification]{
		Kind:  KindClassify,
		Shape: func(schema *jsonschema.Schema) { schema.Properties["size"].Enum = sizes },
		Check: func(c *classification) error { return c.check(b.Existing) },
	})
}

// check demands the fields that go with the size.
func (c *classification) check(known []Known) error {
	switch {
	case c.Size == sizeUnclear:
		return checkQuestions(c.Questions)
	case c.Size == sizeNothing:
		if wordless(c.Reason) {
			return errors.New("give the reason why nothing is needed")
		}
		return nil
	case wordless(c.Title):
		return errors.New("the title is empty")
	case c.Size == sizeSmall:
		if c.Task == nil {
			return errors.New("a small request needs its task")
		}
		_, err := Link([]Proposal{*c.Task}, known, nil)
		return err
	default:
		return checkAreas(c.Areas)
	}
}

func checkQuestions(questions []string) error {
	malformed := func(q string) bool { return wordless(q) || len(q) > maxQuestionBytes }
	if len(questions) == 0 || len(questions) > maxQuestions || slices.ContainsFunc(questions, malformed) {
		return fmt.Errorf("an unclear request needs 1 to %d short questions", maxQuestions)
	}
	return nil
}

func checkAreas(areas []area) error {
	if len(areas) == 0 || len(areas) > maxAreas {
		return fmt.Errorf("a large request needs 1 to %d areas", maxAreas)
	}
	for _, a := range areas {
		if wordless(a.Name) || wordless(a.Scope) {
			return errors.New("each area needs a name and a scope")
		}
	}
	return nil
}
