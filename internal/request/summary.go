package request

import (
	"context"

	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
)

// ExitQuestions is the exit code of a request that waits for answers.
const ExitQuestions = 10

// exitSignal, plus a signal's number, is the exit code of what that signal ended.
const exitSignal = 128

// Summary is how one call of Start or Resume ended.
type Summary struct {
	Version int `json:"version"`
	Listing
	ExitCode      int          `json:"exit_code"`
	QuestionsFile string       `json:"questions_file,omitempty"`
	Files         []Written    `json:"files,omitempty"` // of a plan
	Tasks         []status.Row `json:"tasks,omitempty"` // of a do
	// Acceptable says that Options.Accept would deliver the result.
	Acceptable bool `json:"-"`
	// OutOfBudget says that it is Stopped because plan_budget_usd or run_budget_usd is used up.
	OutOfBudget bool `json:"-"`
	// Account is the validator's description of a finished result.
	Account string `json:"summary,omitempty"`
}

func (e *engine) summary(ctx context.Context) (*Summary, error) {
	records, err := e.p.Records(ctx, nil)
	if err != nil {
		return nil, err
	}
	s := &Summary{
		Version:     workspace.JSONVersion,
		Listing:     e.r.listing(records),
		Files:       e.r.Files,
		Acceptable:  e.r.acceptable(),
		OutOfBudget: e.outOfBudget,
		Account:     e.account,
	}
	if e.r.Kind == KindDo {
		overview, err := status.Read(ctx, e.p, false)
		if err != nil {
			return nil, err
		}
		s.Tasks = overview.Tasks
	}
	switch s.State {
	case Done:
	case Asking:
		s.ExitCode = ExitQuestions
		s.QuestionsFile = e.questionsFile()
	case Running:
		s.State = Interrupted
		s.ExitCode = exitSignal + int(e.signal)
	default:
		s.ExitCode = scheduler.ExitWorkLeft
	}
	return s, nil
}
