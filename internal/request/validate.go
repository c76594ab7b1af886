package request

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/request/plan"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/reaper/verifier"
	"autobuild/session/prompt"
	"autobuild/session/query"
	"autobuild/session/worktree"
)

// validate checks the whole result, and has a model compare it with the request.
// It returns the verdict on a result that may be delivered. With neither that nor an error, it has added tasks.
func (e *engine) validate(ctx context.Context, rows []status.Row) (*plan.Verdict, error) {
	r := e.r
	if err := e.copyResult(ctx); err != nil {
		return nil, err
	}
	if err := e.showResult(ctx); err != nil {
		e.warn(err.Error())
	}
	commands := e.commands(rows)
	failure, err := e.checkResult(ctx, commands)
	if err != nil {
		return nil, err
	}
	if failure != nil {
		return nil, e.addFixes("on the whole result, "+failure.String(), taskToFix(failure, commands))
	}
	verdict, err := e.review(ctx, rows, commands)
	switch {
	case err != nil:
		return nil, err
	case verdict.Complete && len(r.Tasks) == 0:
		return nil, r.nothingToDo()
	case verdict.Complete && r.Head == r.Start: // every task was closed with nothing to change
		return nil, ending{state: Done, reason: "nothing to change: " + oneLine(verdict.Summary, 600)}
	case verdict.Complete || r.Accepted == r.Head:
		return verdict, nil
	}
	return nil, e.fixGaps(verdict.Gaps)
}

// checkResult runs the commands on the result, unless it has passed them already.
func (e *engine) checkResult(ctx context.Context, commands []string) (*worktree.Failure, error) {
	r := e.r
	if r.Checked == r.Head && slices.Equal(r.Checks, commands) {
		return nil, nil
	}
	r.Checked, r.Merged = "", ""
	failure, err := e.check(ctx, r.Head, commands)
	if failure != nil || err != nil {
		return failure, err
	}
	r.Checked, r.Checks = r.Head, commands
	return nil, e.save()
}

// check runs commands on a commit, and once more if they fail, so that a flaky one costs no session.
func (e *engine) check(ctx context.Context, commit string, commands []string) (*worktree.Failure, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	e.Events.Emit(event.Event{Kind: event.Checking, Commit: commit, Message: "checking the whole result"})
	defer func() { _ = e.sweep(ctx, true) }() // a worktree that stays is swept by the next run
	checker := reaper.Local{Pool: e.p.Pool}
	log := e.p.Path(path.Join(config.SessionsDir, e.r.ID+"-result", reaper.CheckLog))
	check := reaper.Check{Commit: commit, Commands: commands, Log: log}
	first, err := checker.Check(ctx, check)
	if first.Failure == nil || err != nil {
		return nil, err
	}
	second, err := checker.Check(ctx, check)
	if second.Failure != nil && len(second.Failure.RefusedHosts) > 0 { // no task could fix that
		return nil, errors.New(e.p.Pool.ExplainRefusal(second.Failure))
	}
	if second.Failure == nil && err == nil {
		e.warn(first.Failure.String() + ", and then passed")
	}
	return second.Failure, err
}

// review asks a model whether the result, which has passed the commands, does all that was asked.
func (e *engine) review(ctx context.Context, rows []status.Row, commands []string) (*plan.Verdict, error) {
	r := e.r
	commit, diff, err := verifier.ReviewCopy(ctx, e.p, r.Start, r.Head)
	if err != nil {
		return nil, err
	}
	isUnchanged := func(row status.Row) bool { return row.Grade == store.Unchanged }
	neededNoChange := len(r.Tasks) == 0 || r.Head == r.Start && slices.ContainsFunc(rows, isUnchanged)
	if strings.TrimSpace(diff) == "" && !neededNoChange {
		return nil, fail("the tasks together change nothing")
	}
	work, err := e.workBudget(ctx)
	if err != nil {
		return nil, err
	}
	planner := e.planner(commit, func() budget.Budget { return work })
	brief := e.brief()
	brief.Checks = commands
	brief.Answers = append(brief.Answers, changesAsked(rows)...)
	result := plan.Result{Diff: diff, Tasks: titles(rows, backlog.Done), Dropped: titles(rows, backlog.Cancelled)}
	verdict, err := planner.Validate(ctx, brief, git.Short(r.Head), result)
	if query.CauseOf(err) == store.ShareSpent {
		return nil, e.workBudgetSpent()
	}
	return verdict, err
}

// changesAsked is what a person has said of the tasks' work since the request, so that it is not taken for a gap.
func changesAsked(rows []status.Row) (all []plan.Answer) {
	for _, row := range rows {
		if row.Record == nil {
			continue
		}
		question := "Whatever the request says, what should change in the task: " + row.Title
		for _, note := range row.Record.Notes {
			if !strings.HasPrefix(note, store.AskedPrefix) {
				all = append(all, plan.Answer{Question: question, Answer: note})
			}
		}
	}
	return all
}

// fixGaps adds a task for each gap.
func (e *engine) fixGaps(gaps []plan.Gap) error {
	var tasks []plan.Task
	var found []string
	for _, gap := range gaps {
		tasks = append(tasks, gap.Task())
		found = append(found, fmt.Sprintf("%s (%s)", text.Line(gap.Title), oneLine(gap.Evidence, 300)))
	}
	problem := "validation found " + text.Count(len(gaps), "gap") + ": " + strings.Join(found, "; ")
	return e.addFixes(problem, tasks...)
}

// addFixes adds the tasks that would fix the result, or fails if the rounds for that are spent.
func (e *engine) addFixes(problem string, tasks ...plan.Task) error {
	r := e.r
	if r.FixRounds-r.Before.FixRounds >= e.p.Config.MaxFixRounds {
		return fail(problem)
	}
	r.FixRounds++
	r.Tasks = append(r.Tasks, tasks...)
	e.Events.Say(event.Retrying, "", problem+"; adding "+text.Count(len(tasks), "task")+" to fix that")
	err := e.save()
	crash.Point("fixes-stored")
	return err
}

// taskToFix is the task that would make the checks pass again.
func taskToFix(f *worktree.Failure, commands []string) plan.Task {
	output := prompt.Fence(text.Redact(f.Output))
	return plan.Task{Proposal: plan.Proposal{
		Title:       "Make the checks pass on the whole result",
		Description: "On the whole result, " + f.String() + ". Its output ended:\n\n" + output,
		Criteria:    []string{"The checks pass, and no test was weakened or removed for that."},
		Checks:      slices.Clone(commands),
	}}
}

// commands are the project's checks and those of every task that is done, unless a person closed it.
func (e *engine) commands(rows []status.Row) []string {
	var done []*backlog.Task
	for _, row := range rows {
		if row.State == backlog.StateDone && !row.ClosedByHand {
			done = append(done, row.Task)
		}
	}
	return reaper.Commands(e.p.Config, done...)
}

// titles are those of the tasks that have a status.
func titles(rows []status.Row, wanted backlog.Status) (found []string) {
	for _, row := range rows {
		if row.Task.Status == wanted {
			found = append(found, row.Title)
		}
	}
	return found
}
