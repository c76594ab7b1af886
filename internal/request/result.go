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

// copyResult extends the result by what has landed on the run branch since it
// was last copied: a commit for each task, in which no task file ever appears.
func (e *engine) copyResult(ctx context.Context) error {
	r, repo := e.r, e.p.Repo
	tip, err := repo.Resolve(e.p.LocalRef())
	if err != nil || tip == r.Copied {
		return err
	}
	from, head := r.Copied, r.Head
	if from != "" { // git may have pruned it, if a person rewrote the branch
		from, err = repo.Resolve(from + "^{commit}")
	}
	if err != nil {
		return err
	}
	extends, err := e.contains(ctx, tip, from)
	if err != nil {
		return err
	}
	if !extends {
		from, head = r.Start, r.Start
	}
	list, err1 := repo.Run(ctx, "rev-list", "--first-parent", "--reverse", from+".."+tip, "--")
	last, err2 := repo.ReadCommit(head)
	original, err3 := repo.Lookup(r.Start, path.Dir(tasksDir(r.ID)))
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	author := repo.Author(ctx)
	for id := range strings.FieldsSeq(list) {
		c, err := repo.ReadCommit(id)
		if err != nil {
			return err
		}
		if c.Tree, err = repo.Edit(c.Tree, map[string]git.Entry{path.Dir(tasksDir(r.ID)): original}); err != nil {
			return err
		} else if c.Tree == last.Tree {
			continue
		}
		if head, err = author.Commit(ctx, git.Commit{Tree: c.Tree, Parents: []string{head}, Message: c.Message}); err != nil {
			return err
		}
		last = c
	}
	r.Copied, r.Head, r.Merged = tip, head, ""
	return e.save()
}

// commands are the project's checks and those of every task that is done.
func (e *engine) commands(rows []status.Row) []string {
	var done []*backlog.Task
	for _, row := range rows {
		if row.State == backlog.StateDone {
			done = append(done, row.Task)
		}
	}
	return reaper.Commands(e.p.Config, done...)
}

// check runs commands on a commit, and once more if they fail, so that a flaky one costs no session.
func (e *engine) check(ctx context.Context, commit string, commands []string) (failure *worktree.Failure, err error) {
	if len(commands) == 0 {
		return nil, nil
	}
	e.Events.Emit(event.Event{Kind: event.Checking, Commit: commit, Message: "checking the whole result"})
	defer func() { _ = e.sweep(ctx, true) }() // a worktree that stays is swept by the next run
	c := reaper.Check{Commit: commit, Commands: commands, Log: e.p.Path(path.Join(config.SessionsDir, e.r.ID+"-result", reaper.CheckLog))}
	first, err := reaper.Local{Pool: e.p.Pool}.Check(ctx, c)
	if first == nil || err != nil {
		return nil, err
	}
	if failure, err = (reaper.Local{Pool: e.p.Pool}).Check(ctx, c); failure == nil && err == nil {
		e.warn(first.String() + ", and then passed")
	}
	return failure, err
}

// validate returns the verdict on a result that may be delivered. With neither that nor an error, it has added tasks.
func (e *engine) validate(ctx context.Context, rows []status.Row) (*plan.Verdict, error) {
	r, commands := e.r, e.commands(rows)
	if err := e.copyResult(ctx); err != nil {
		return nil, err
	}
	if err := e.showResult(ctx); err != nil {
		e.warn(err.Error())
	}
	if r.Checked != r.Head || !slices.Equal(r.Checks, commands) {
		r.Checked, r.Merged = "", ""
		failure, err := e.check(ctx, r.Head, commands)
		if err != nil {
			return nil, err
		} else if failure != nil {
			return nil, e.fix("on the whole result, "+failure.String(), fixing(failure, commands))
		}
		r.Checked, r.Checks = r.Head, commands
		if err := e.save(); err != nil {
			return nil, err
		}
	}
	exhibit, diff, err := verifier.ReviewCopy(ctx, e.p, r.Start, r.Head)
	if err != nil {
		return nil, err
	} else if strings.TrimSpace(diff) == "" && len(r.Tasks) > 0 {
		return nil, ending{Failed, "the tasks together change nothing"}
	}
	d, b := e.desk(exhibit), e.brief()
	b.Checks = commands
	left, err := e.workBudget(ctx)
	if err != nil {
		return nil, err
	}
	d.Budget = func() budget.Budget { return left }
	verdict, err := d.Validate(ctx, b, git.Short(r.Head), plan.Result{
		Diff: diff, Tasks: titles(rows, backlog.Done), Dropped: titles(rows, backlog.Cancelled),
	})
	if failure, ok := errors.AsType[*query.Failure](err); ok && failure.Cause == store.ShareSpent {
		return nil, e.budgetSpent()
	} else if err == nil && verdict.Complete && len(r.Tasks) == 0 {
		return nil, r.nothingToDo()
	} else if err != nil || verdict.Complete || r.Accepted == r.Head {
		return verdict, err
	}
	var fixes []plan.Task
	var gaps []string
	for _, gap := range verdict.Gaps {
		fixes, gaps = append(fixes, gap.Task()), append(gaps, fmt.Sprintf("%s (%s)", text.Line(gap.Title), text.Head(text.Line(gap.Evidence), 300)))
	}
	return nil, e.fix("validation found "+text.Count(len(gaps), "gap")+": "+strings.Join(gaps, "; "), fixes...)
}

// titles are those of the tasks that have a status.
func titles(rows []status.Row, status backlog.Status) (found []string) {
	for _, row := range rows {
		if row.Task.Status == status {
			found = append(found, row.Title)
		}
	}
	return found
}

// fixing is the task that would make the checks pass again.
func fixing(f *worktree.Failure, commands []string) plan.Task {
	return plan.Task{Proposal: plan.Proposal{
		Title:       "Make the checks pass on the whole result",
		Description: "On the whole result, " + f.String() + ". Its output ended:\n\n" + prompt.Fence(text.Redact(f.Output)),
		Criteria:    []string{"The checks pass, and no test was weakened or removed for that."},
		Checks:      slices.Clone(commands),
	}}
}

// showResult points the local result branch at the result, unless a person has made it their own.
func (e *engine) showResult(ctx context.Context) error {
	r, repo, ref := e.r, e.p.Repo, "refs/heads/"+ResultBranch(e.r.ID)
	tip, err1 := repo.Resolve(ref)
	at, err2 := repo.CheckoutOf(ctx, ref)
	ahead, err3 := e.contains(ctx, tip, r.Head)
	behind, err4 := e.contains(ctx, r.Head, tip)
	err := errors.Join(err1, err2, err3, err4)
	switch {
	case r.Head == r.Start || tip == r.Head:
	case ahead:
		if !r.NoPush {
			e.warn(ResultBranch(r.ID) + " has commits of yours on top of the result. They are not checked or pushed")
		}
	case err == nil && (at.Dir != "" || tip != "" && !behind):
		err = errors.New("it is checked out, or has other commits")
	case err == nil:
		git.BreakLock(repo.Path(ref + ".lock"))
		err = repo.UpdateRefs(git.Update{Ref: ref, Old: tip, New: r.Head})
		crash.Point("result-shown")
	}
	if err != nil {
		return fmt.Errorf("%s was not moved to the result, %s: %w", ResultBranch(r.ID), git.Short(r.Head), err)
	}
	return nil
}
