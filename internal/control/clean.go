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
}

// FindLitter lists the idle worktrees and the logs of landed tasks, and with all, everything else that no session is using.
func FindLitter(ctx context.Context, p *workspace.Project, all bool) (*Litter, error) {
	running := p.Supervisor(p.Config.BaseBranch).Held()
	if all && running {
		return nil, fmt.Errorf("%w; end it first with: autobuild stop", scheduler.ErrBusy)
	}
	base, err1 := p.Snapshot()
	records, err2 := p.Records(ctx, nil)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	landed := func(id string) bool { t := base.Task(id); return t != nil && t.Status == backlog.Done }
	l := &Litter{Worktrees: []string{}, Logs: []string{}, Work: []string{}}
	live := func(id string) bool { return p.Claim(id).Held() || records[id] != nil && records[id].OnFleet() }
	for _, r := range store.Sorted(records) {
		if all && p.Own(r) != nil && !landed(r.Task) && r.State != backlog.StateDone && !live(r.Task) {
			l.Work = append(l.Work, r.Task)
		}
	}
	sessions, _ := os.ReadDir(p.Path(config.SessionsDir))
	for _, dir := range sessions {
		task := eval.Unnumbered(dir.Name())
		if judged, _, ok := strings.Cut(task, eval.JudgeMark); ok && base.Task(task) == nil {
			task = eval.Unnumbered(judged)
		}
		if verified, _, ok := strings.Cut(task, store.VerifyMark); ok && base.Task(task) == nil {
			task = verified
		}
		if landed(task) || all && !live(task) {
			l.Logs = append(l.Logs, filepath.Join(config.SessionsDir, dir.Name()))
		}
	}
	worktrees, err := p.Pool.Sweep(!running, true, func(owner proc.Owner) bool { return p.Running(ctx, owner) })
	l.Worktrees = append(l.Worktrees, worktrees...)
	if _, err := os.Stat(p.Pool.Caches()); all && err == nil {
		l.Caches = p.Pool.Caches()
	}
	return l, err
}

// Remove removes the litter.
func (l *Litter) Remove(ctx context.Context, p *workspace.Project) error {
	for _, task := range l.Work {
		if err := discard(ctx, p, task); err != nil {
			return err
		}
	}
	_, err := p.Pool.Sweep(!p.Supervisor(p.Config.BaseBranch).Held(), false, func(owner proc.Owner) bool { return p.Running(ctx, owner) })
	err = errors.Join(err, worktree.RemoveAll(l.Caches))
	for _, dir := range l.Logs {
		err = errors.Join(err, worktree.RemoveAll(p.Path(dir)))
	}
	return err
}

func discard(ctx context.Context, p *workspace.Project, task string) error {
	if err := (runner.Runners{Store: p.Store, Pool: p.Pool}).Adopt(ctx, task); err != nil { // ends what a dead runner left
		return err
	}
	r, err := p.Record(task)
	if err != nil || r == nil {
		return err
	}
	tip, err1 := p.Repo.Resolve(r.BranchRef())
	theirs, err2 := p.Pool.PeoplesBranches(ctx)
	if err := errors.Join(err1, err2); err != nil {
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
