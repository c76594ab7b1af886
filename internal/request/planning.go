package request

import (
	"context"
	"fmt"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/edit"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/request/plan"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/query"
)

// maxAskRounds is how often the classifier may come back with questions.
const maxAskRounds = 3

// plan fills in the record's tasks.
func (e *engine) plan(ctx context.Context) error {
	r := e.r
	if r.NoPlan && !r.Planned {
		r.Planned = true
		r.Tasks = []plan.Task{plan.SingleTask(r.title(), r.Prompt)}
		return e.save()
	}
	for !r.Planned {
		if err := e.interruptible(ctx, e.collectAnswers); err != nil {
			return err
		}
		if err := e.interruptible(ctx, e.propose); err != nil {
			return err
		}
	}
	return nil
}

// propose has models plan the request, and stores what that came to.
func (e *engine) propose(ctx context.Context) error {
	brief := e.brief()
	if e.r.Kind == KindPlan {
		known, err := knownTasks(e.p)
		if err != nil {
			return err
		}
		brief.Existing = known
	}
	proposed, err := e.planner(e.r.Start, e.planBudget).Make(ctx, brief)
	if query.CauseOf(err) == store.ShareSpent {
		return e.planBudgetSpent()
	}
	if err != nil {
		return err
	}
	e.r.Subject = proposed.Title
	switch {
	case len(proposed.Questions) > 0:
		return e.storeQuestions(proposed.Questions)
	case len(proposed.Tasks) == 0:
		return e.storeEmptyPlan(proposed.Reason)
	default:
		return e.storePlan(proposed.Tasks)
	}
}

func (e *engine) storeQuestions(questions []string) error {
	e.r.Rounds++
	for _, question := range questions {
		e.r.addQuestion(Question{Text: question})
	}
	return e.save()
}

// storeEmptyPlan ends a `plan`. A `do` goes on, so that validation tests the claim that nothing is needed.
func (e *engine) storeEmptyPlan(reason string) error {
	e.r.Needless = oneLine(reason, 2<<10)
	if e.r.Kind == KindPlan {
		return e.r.nothingToDo()
	}
	e.note("planning found nothing to do, and that is checked next")
	e.r.Planned = true
	return e.save()
}

func (e *engine) storePlan(tasks []plan.Task) error {
	e.r.Planned = true
	e.r.Tasks = tasks
	planning, _ := e.r.costs()
	message := fmt.Sprintf("planned %s (%s)", text.Count(len(tasks), "task"), planning)
	e.Events.Emit(event.Event{Kind: event.Note, CostUSD: planning.CostUSD, Message: message})
	err := e.save()
	crash.Point("plan-stored")
	return err
}

// writeTaskFiles puts a plan's tasks into the checkout.
func (e *engine) writeTaskFiles(ctx context.Context) error {
	var drafts []edit.Draft
	for _, task := range e.r.Tasks {
		drafts = append(drafts, func(earlier []string) (*backlog.Task, string) { return task.File("", earlier) })
	}
	tasks, err := edit.AddSeries(ctx, e.p, "plan:"+e.r.ID, drafts)
	crash.Point("plan-written")
	for _, t := range tasks {
		dependsOn := append([]string{}, t.DependsOn...) // never null in JSON
		e.r.Files = append(e.r.Files, Written{ID: t.ID, Title: t.Title, Path: t.Path, DependsOn: dependsOn})
	}
	return err
}

// knownTasks lists the tasks of the checkout and of base that a plan may build on, and must not repeat.
func knownTasks(p *workspace.Project) ([]plan.Known, error) {
	existing, err := edit.Existing(p)
	if err != nil {
		return nil, err
	}
	var known []plan.Known
	for _, t := range existing.Tasks {
		if t.Status != backlog.Cancelled {
			known = append(known, plan.Known{ID: t.ID, Title: t.Title})
		}
	}
	return known, nil
}

// planner starts sessions that read a commit, and are paid for from a budget.
func (e *engine) planner(commit string, funds func() budget.Budget) plan.Planner {
	return plan.Planner{
		Asker:   query.Asker{Root: e.p.Repo.Dir, Config: e.p.Config, Pool: e.p.Pool},
		Run:     e.r.ID,
		Commit:  commit,
		Journal: e,
		Events:  e.Events,
		Budget:  funds,
	}
}

// brief is what those sessions are told.
func (e *engine) brief() plan.Brief {
	b := plan.Brief{Request: e.r.Prompt, Checks: reaper.Commands(e.p.Config), MayAsk: e.r.Rounds < maxAskRounds}
	for _, q := range e.r.Questions {
		if q.Answer != "" {
			b.Answers = append(b.Answers, plan.Answer{Question: q.Text, Answer: q.Answer})
		}
	}
	return b
}

// Earlier implements plan.Journal.
func (e *engine) Earlier(step string) ([]query.Turn, int) {
	e.journal.Lock()
	defer e.journal.Unlock()
	return slices.Clone(e.r.Turns[step]), query.DefaultTries + e.r.Before.Tries[step]
}

// Keep implements plan.Journal.
func (e *engine) Keep(step string, t query.Turn) error {
	e.journal.Lock()
	defer e.journal.Unlock()
	crash.Point("reply-received")
	if e.r.Turns == nil {
		e.r.Turns = map[string][]query.Turn{}
	}
	e.r.Turns[step] = append(e.r.Turns[step], t)
	return e.save()
}
