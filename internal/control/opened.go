package control

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate/byhand"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
)

// steer applies a person's action to a task's record. If they have the task open, the action covers what they have
// committed there. One that asks for a session hands the task back.
func steer(p *workspace.Project, row status.Row, apply func(*store.Record) error) error {
	if p.OpeningOn(p.Config.BaseBranch, row.ID) == nil {
		_, err := p.Update(row.ID, store.Steered, apply)
		return err
	}
	desk, err := byhand.Lock(p, row.ID, 5*time.Second)
	if errors.Is(err, store.ErrHeld) {
		return workspace.Refuse("%s is being opened; type this again once that has ended", row.ID)
	}
	if err != nil {
		return err
	}
	defer desk.Close()
	r, err := p.Update(row.ID, store.Steered, func(r *store.Record) error {
		hadWork := r.HasOpenWork()
		if err := apply(r); err != nil {
			return err
		}
		isFresh := hadWork && !r.HasWork()
		if r.State != backlog.StateTodo || isFresh {
			return nil
		}
		return desk.Take(context.Background(), r)
	})
	if err != nil || desk.Opening == nil || r.State != backlog.StateTodo {
		return err
	}
	desk.HandedBack = true
	return desk.Save()
}

// takeCommits makes what a person has committed on a task's branch part of the record's work, opened or not.
func takeCommits(ctx context.Context, p *workspace.Project, r *store.Record) error {
	if _, err := p.TakeBranch(ctx, r); err != nil {
		return err
	}
	return byhand.Glance(p, r.Task).Take(ctx, r)
}

// KeptWorktree is an opened worktree that a clean leaves.
type KeptWorktree struct {
	Task   string `json:"task"`
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// sweepOpened finds the opened worktrees that are idle and clean, and removes them unless dry. It lists the others.
func sweepOpened(ctx context.Context, p *workspace.Project, dry bool) (idle []string, kept []KeptWorktree, err error) {
	all := p.Openings()
	for _, task := range slices.Sorted(maps.Keys(all)) {
		wasThere := all[task].Usable()
		why, err := sweepDesk(ctx, p, task, dry)
		switch {
		case err != nil:
			return nil, nil, err
		case why != "":
			kept = append(kept, KeptWorktree{Task: task, Path: all[task].Dir, Reason: why})
		case wasThere:
			idle = append(idle, all[task].Dir)
		}
	}
	return idle, kept, nil
}

func sweepDesk(ctx context.Context, p *workspace.Project, task string, dry bool) (whyKept string, err error) {
	desk, err := byhand.Lock(p, task, time.Second)
	if errors.Is(err, store.ErrHeld) {
		return "it is being opened", nil
	}
	if err != nil {
		return "", err
	}
	defer desk.Close()
	if desk.Opening == nil {
		return "", nil
	}
	whyKept, err = desk.Kept(ctx)
	if whyKept != "" || err != nil || dry {
		return whyKept, err
	}
	return "", desk.Remove(ctx)
}

// addOpened adds the opened worktrees to the litter. The work of a task whose worktree stays is not discarded.
func (l *Litter) addOpened(ctx context.Context, p *workspace.Project) error {
	idle, kept, err := sweepOpened(ctx, p, true)
	l.Worktrees = append(l.Worktrees, idle...)
	l.Kept = kept
	for _, k := range kept {
		l.Work = slices.DeleteFunc(l.Work, func(task string) bool { return task == k.Task })
	}
	return err
}
