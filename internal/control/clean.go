package control

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/eval"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/scheduler"
	"autobuild/internal/workspace"
	"autobuild/session/runner"
	"autobuild/session/worktree"
)

// Litter is what a clean would remove.
type Litter struct {
	Worktrees []string `json:"worktrees"`
	Logs      []string `json:"logs"`
	Caches    string   `json:"caches,omitempty"` // the folder of the sandboxes' caches
	Work      []string `json:"work"`             // ids of the tasks whose unlanded work and records go

	Kept []KeptWorktree `json:"kept,omitempty"`
}

// FindLitter lists the idle worktrees and the logs of landed tasks.
// With all, it lists everything else that no session is using too.
func FindLitter(ctx context.Context, p *workspace.Project, all bool) (*Litter, error) {
	running := supervisor(p).Held()
	if all && running {
		return nil, fmt.Errorf("%w; end it first with: autobuild stop", scheduler.ErrBusy)
	}
	base, baseErr := p.Snapshot()
	records, recordsErr := p.Records(ctx, nil)
	if err := errors.Join(baseErr, recordsErr); err != nil {
		return nil, err
	}
	tasks := taskFacts{p: p, base: base, records: records}
	l := &Litter{Worktrees: []string{}, Logs: tasks.unusedLogs(all), Work: []string{}}
	if all {
		l.Work = tasks.unlanded()
	}
	if all && git.Exists(p.Pool.Caches()) {
		l.Caches = p.Pool.Caches()
	}
	worktrees, err := p.Pool.Sweep(!running, true, isRunning(ctx, p))
	l.Worktrees = append(l.Worktrees, worktrees...)
	return l, errors.Join(err, l.addOpened(ctx, p))
}

func isRunning(ctx context.Context, p *workspace.Project) func(proc.Owner) bool {
	return func(owner proc.Owner) bool { return p.Running(ctx, owner) }
}

// taskFacts is what a clean decides from.
type taskFacts struct {
	p       *workspace.Project
	base    workspace.Snapshot
	records map[string]*store.Record
}

func (f taskFacts) landed(task string) bool {
	t := f.base.Task(task)
	return f.p.Own(f.records[task]).DoneIn(t) && !t.ClosedByHand()
}

func (f taskFacts) hasSession(task string) bool {
	r := f.records[task]
	onFleet := r != nil && r.OnFleet()
	return onFleet || f.p.Claim(task).Held()
}

// unlanded lists the tasks that were tried on this base, have not landed, and have no session.
func (f taskFacts) unlanded() []string {
	tasks := []string{}
	for _, r := range store.Sorted(f.records) {
		landed := f.landed(r.Task) || r.State == backlog.StateDone
		if f.p.Own(r) != nil && !landed && !f.hasSession(r.Task) {
			tasks = append(tasks, r.Task)
		}
	}
	return tasks
}

// unusedLogs lists the session folders of the landed tasks, and with all, of any task that has no session.
func (f taskFacts) unusedLogs(all bool) []string {
	logs := []string{}
	folders, _ := os.ReadDir(f.p.Path(config.SessionsDir)) // there is none before the first session
	for _, folder := range folders {
		task := f.taskOfSession(folder.Name())
		if f.landed(task) || all && !f.hasSession(task) {
			logs = append(logs, filepath.Join(config.SessionsDir, folder.Name()))
		}
	}
	return logs
}

// taskOfSession reads the task's id from the name of its own session, its verifier's, or a judge's of either.
// An id may itself hold what marks those, so a name that is a task's is cut no further.
func (f taskFacts) taskOfSession(name string) string {
	task := eval.Unnumbered(name)
	if judged, _, ok := strings.Cut(task, eval.JudgeMark); ok && f.base.Task(task) == nil {
		task = eval.Unnumbered(judged)
	}
	if verified, _, ok := strings.Cut(task, store.VerifyMark); ok && f.base.Task(task) == nil {
		task = verified
	}
	return task
}

// Remove removes the litter.
func (l *Litter) Remove(ctx context.Context, p *workspace.Project) error {
	if _, _, err := sweepOpened(ctx, p, false); err != nil {
		return err
	}
	for _, task := range l.Work {
		if err := discard(ctx, p, task); err != nil {
			return err
		}
	}
	_, err := p.Pool.Sweep(!supervisor(p).Held(), false, isRunning(ctx, p))
	err = errors.Join(err, worktree.RemoveAll(l.Caches))
	for _, dir := range l.Logs {
		err = errors.Join(err, worktree.RemoveAll(p.Path(dir)))
	}
	return err
}

// discard deletes a task's records, and its branch unless a person or another base is using that.
func discard(ctx context.Context, p *workspace.Project, task string) error {
	runners := runner.Runners{Store: p.Store, Pool: p.Pool}
	if err := runners.Adopt(ctx, task); err != nil { // ends what a dead runner left
		return err
	}
	r, err := p.Record(task)
	if err != nil || r == nil {
		return err
	}
	if r.Reopened != "" { // the records of what has landed stay
		return dropAmendment(ctx, p, r)
	}
	tip, tipErr := p.Repo.Resolve(r.BranchRef())
	theirs, theirsErr := p.Pool.CheckedOutElsewhere(ctx)
	if err := errors.Join(tipErr, theirsErr); err != nil {
		return err
	}
	isAnotherBases := slices.ContainsFunc(r.Others, func(other *store.Record) bool {
		return other.HasOpenWork() && other.Branch() == r.Branch()
	})
	if !theirs[r.BranchRef()] && !isAnotherBases {
		if err := p.MoveBranch(r, tip, ""); err != nil {
			return err
		}
	}
	return p.Discard(r)
}
