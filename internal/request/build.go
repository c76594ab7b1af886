package request

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"autobuild/backlog"
	"autobuild/internal/budget"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/request/plan"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/session/prompt"
)

// build drains the tasks and validates what they come to, until that can be delivered.
func (e *engine) build(ctx context.Context) error {
	for {
		if err := e.stage(ctx); err != nil {
			return err
		}
		rows, err := e.finishTasks(ctx)
		if err != nil {
			return err
		}
		planned := len(e.r.Tasks)
		err = e.interruptible(ctx, func(ctx context.Context) error {
			verdict, err := e.validate(ctx, rows)
			if verdict == nil {
				return err
			}
			return e.deliver(ctx, rows, verdict)
		})
		if err != nil || len(e.r.Tasks) == planned {
			return err
		}
	}
}

func (r *Record) taskID(i int) string { return r.ID + "-t" + strconv.Itoa(i+1) }

// stage commits on the run branch the record's tasks that are not there yet.
func (e *engine) stage(ctx context.Context) error {
	r, repo := e.r, e.p.Repo
	base, err := e.p.Snapshot()
	if err != nil {
		return err
	}
	var ids []string
	edits := map[string]git.Entry{}
	for i, task := range r.Tasks {
		if ids = append(ids, r.taskID(i)); base.Task(ids[i]) != nil {
			continue
		}
		t, body := task.File(ids[i], ids)
		blob, err := repo.Write("blob", backlog.Format(t, body+e.background(i)+r.guidance()))
		if err != nil {
			return err
		}
		edits[tasksDir(r.ID)+"/"+t.ID+".md"] = git.Entry{Mode: git.ModeFile, ID: blob}
		for _, check := range task.Checks {
			if !slices.Contains(e.p.Config.Checks, check) {
				e.Events.Say(event.Note, t.ID, "will be checked with: "+check)
			}
		}
	}
	if len(edits) == 0 {
		return nil
	}
	if at, err := repo.CheckoutOf(ctx, e.p.LocalRef()); err != nil {
		return err
	} else if at.Dir != "" {
		return stop("%s is checked out in %s, so tasks cannot be added to it; switch to another branch there", RunBranch(r.ID), at.Dir)
	}
	tip, err := repo.ReadCommit(base.Base)
	if err != nil {
		return err
	}
	tree, err := repo.Edit(tip.Tree, edits)
	if err != nil {
		return err
	}
	commit, err := repo.WriteCommit(git.Commit{Tree: tree, Parents: []string{base.Base}, Message: "Plan " + text.Count(len(edits), "task") + "\n"})
	if err != nil {
		return err
	}
	git.BreakLock(repo.Path(e.p.LocalRef() + ".lock"))
	err = repo.UpdateRefs(git.Update{Ref: e.p.LocalRef(), Old: base.Base, New: commit})
	crash.Point("tasks-staged")
	return err
}

// background tells a task's sessions what it is a part of.
func (e *engine) background(task int) string {
	if e.r.NoPlan && task == 0 {
		return ""
	}
	s := "\n## Background\n\nThis task is part of the request below. Only the criteria above are this task's; other tasks do the rest.\n\n" +
		prompt.Fence(text.Plain(e.r.Prompt)) + "\n"
	for _, a := range e.brief().Answers {
		s += "\nAsked: " + text.Line(a.Question) + "\n\n" + prompt.Fence(a.Answer) + "\n"
	}
	return s
}

func (r *Record) guidance() string {
	if r.Guidance == "" {
		return ""
	}
	return "\n## How to work\n\n" + prompt.Fence(r.Guidance) + "\n"
}

// left lists the tasks that are not done. A draft is a follow-up that nobody has asked for.
func left(rows []status.Row) []status.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row status.Row) bool {
		return row.State == backlog.StateDone || row.Task.Status == backlog.Draft || row.Task.Status == backlog.Cancelled
	})
}

// finishTasks drains until every task is done, and returns them all.
func (e *engine) finishTasks(ctx context.Context) ([]status.Row, error) {
	for {
		overview, err := status.Read(ctx, e.p, false)
		if err != nil {
			return nil, err
		} else if len(left(overview.Tasks)) == 0 && (overview.Run == nil || !overview.Run.Ended.IsZero()) {
			return overview.Tasks, e.relay(overview.Tasks)
		}
		if err := e.relay(overview.Tasks); err != nil {
			return nil, err
		}
		s, err := e.drain(ctx, overview.Run)
		if err != nil {
			return nil, err
		} else if s.ExitCode > 128 {
			e.signal = syscall.Signal(s.ExitCode - 128)
			return nil, context.Canceled
		}
		if err := errors.Join(e.relay(s.Tasks), e.save()); err != nil {
			return nil, err
		}
		unfinished := left(s.Tasks)
		if len(unfinished) == 0 && !s.Halted {
			return s.Tasks, nil
		} else if s.Ending != "" {
			return nil, stop("%s", s.Ending)
		}
		answered := false
		if err := e.interruptible(ctx, func(ctx context.Context) (err error) {
			answered, err = e.askPerson(ctx)
			return err
		}); err != nil {
			return nil, err
		} else if answered {
			continue
		} else if n := len(e.r.pending()); n > 0 {
			return nil, ending{Asking, "it has " + text.Count(n, "question")}
		}
		var stuck []string
		allWait := !slices.ContainsFunc(unfinished, func(row status.Row) bool { return row.State != backlog.StateWaiting })
		for _, row := range unfinished {
			if row.State != backlog.StateWaiting || allWait {
				stuck = append(stuck, fmt.Sprintf("%s is %s: %s", row.ID, row.State, text.Head(text.Line(row.Reason), 600)))
			}
		}
		return nil, stop("%s", text.Head(strings.Join(stuck, "; "), 4<<10))
	}
}

// workBudget is run_budget_usd, which covers every round of tasks and their validation.
func (e *engine) workBudget(ctx context.Context) (budget.Budget, error) {
	spent, err := e.workUSD(ctx)
	return reaper.RunBudget(e.p.Config, spent-e.r.Before.WorkUSD), err
}

func (e *engine) budgetSpent() error {
	return stop("the run_budget_usd of $%.2f is used up; resume gives it that much again", e.p.Config.RunBudgetUSD)
}

// drain runs the loop on the run branch. last is its latest run there, if any.
func (e *engine) drain(ctx context.Context, last *status.Run) (*scheduler.Summary, error) {
	p := e.p
	work, err := e.workBudget(ctx)
	if err != nil {
		return nil, err
	}
	o := scheduler.Options{Part: true, SpentUSD: work.Spent, Events: e.Events, Signals: e.Signals}
	if last != nil && last.Ended.IsZero() { // the loop counts that by itself
		o.SpentUSD -= last.CostUSD
	}
	if e.View != nil {
		var end func()
		o.Events, end = e.View(p)
		defer end()
	}
	s, err := scheduler.Run(ctx, p, o)
	if err == nil && s.OutOfBudget {
		s.Ending = e.budgetSpent().Error()
	}
	return s, err
}

// fix adds the tasks that would fix the result, or fails if the rounds for that are spent.
func (e *engine) fix(problem string, tasks ...plan.Task) error {
	r := e.r
	if r.FixRounds-r.Before.FixRounds >= e.p.Config.MaxFixRounds {
		return ending{Failed, problem}
	}
	r.FixRounds++
	r.Tasks = append(r.Tasks, tasks...)
	e.Events.Say(event.Retrying, "", problem+"; adding "+text.Count(len(tasks), "task")+" to fix that")
	err := e.save()
	crash.Point("fixes-stored")
	return err
}
