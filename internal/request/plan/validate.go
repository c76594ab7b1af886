package plan

import (
	"context"
	"errors"
	"fmt"

	"autobuild/session/query"
)

const maxGaps = 10

// Verdict is whether a result does all that was asked.
type Verdict struct {
	Complete bool   `json:"complete"`
	Summary  string `json:"summary" jsonschema:"what the change does, for whoever reviews it"`
	Gaps     []Gap  `json:"gaps" jsonschema:"what was asked for and is missing or wrong; empty if complete"`
}

// Gap is something that was asked for and is not there.
type Gap struct {
	Title    string   `json:"title" jsonschema:"what to do about it, in one imperative line"`
	Evidence string   `json:"evidence" jsonschema:"the files and lines that show it"`
	Criteria []string `json:"criteria" jsonschema:"what will be true once it is fixed"`
}

// Task is the task that would close the gap.
func (g Gap) Task() Task {
	return Task{Proposal: Proposal{
		Title:       g.Title,
		Description: "A review of the whole result found this:\n\n" + g.Evidence,
		Criteria:    g.Criteria,
	}}
}

// Result is what the tasks came to. With no Tasks, planning found nothing to do.
type Result struct {
	Diff           string
	Tasks, Dropped []string // titles
}

// validateData fills in the validator's prompt.
type validateData struct {
	Brief
	Tasks, Dropped []string
}

// Validate has a fresh session compare p.Commit with the request. id must be another for each result.
func (p Planner) Validate(ctx context.Context, b Brief, id string, r Result) (*Verdict, error) {
	s := step{
		name:  KindValidate + "-" + id,
		doing: "validating the result",
		data:  validateData{b, r.Tasks, r.Dropped},
		limit: p.share(1),
	}
	return ask(ctx, p, s, query.Question[Verdict]{
		Kind:  KindValidate,
		Files: map[string]string{"result.diff": r.Diff},
		Check: (*Verdict).check,
	})
}

// check demands a verdict that agrees with its gaps, and gaps that make valid tasks.
func (v *Verdict) check() error {
	if v.Complete != (len(v.Gaps) == 0) {
		return errors.New("complete must be true if there are no gaps, and only then")
	}
	if len(v.Gaps) > maxGaps {
		return fmt.Errorf("give at most %d gaps", maxGaps)
	}
	var fixes []Proposal
	for _, gap := range v.Gaps {
		if wordless(gap.Evidence) {
			return fmt.Errorf("%q has no evidence", gap.Title)
		}
		fixes = append(fixes, gap.Task().Proposal)
	}
	_, err := Link(fixes, nil, nil)
	return err
}
