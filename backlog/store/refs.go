package store

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
)

// swap moves refs of ours. The first update says whether the caller's view was current.
func (s Store) swap(updates ...git.Update) (err error) {
	first := updates[0]
	deletes := slices.ContainsFunc(updates, func(u git.Update) bool { return u.New == "" })
	for range 3 {
		err = s.Repo.UpdateRefs(updates...)
		if err == nil {
			return nil
		}
		if git.Killed(err) && deletes {
			git.BreakLock(s.Repo.Path("packed-refs.new"))
			git.BreakLock(s.Repo.Path("packed-refs.lock"))
		}
		if now, readErr := s.Repo.Resolve(first.Ref); readErr == nil {
			if now == first.New {
				return s.finishSwap(updates[1:]) // git was killed once it had begun to write
			}
			if now != first.Old {
				return ErrStale
			}
		}
		for _, u := range updates {
			git.BreakLock(s.Repo.Path(u.Ref + ".lock"))
		}
	}
	return err
}

// finishSwap makes the rest of a transaction's updates, which git writes one by one.
// A ref that someone else has moved since stays as it is.
func (s Store) finishSwap(rest []git.Update) error {
	for _, u := range rest {
		if err := s.swap(u); err != nil && !errors.Is(err, ErrStale) {
			return err
		}
	}
	return nil
}

// Seed sets a task's record and branch to another repository's, whatever they were. "" deletes.
func (s Store) Seed(task, record, branch string) error {
	return errors.Join(s.Repo.SetRef(tasksPrefix+task, record), s.Repo.SetRef(BranchRef(task), branch))
}

// MoveBranch points a record's branch at a commit, or deletes it for "", if it is still at old.
func (s Store) MoveBranch(r *Record, old, commit string) error {
	if old == commit {
		return nil
	}
	return s.swap(git.Update{Ref: r.BranchRef(), Old: old, New: commit})
}

// TakeBranch makes whatever a person committed on the task's branch part of
// its work, and keeps the branch's tip reachable in any case. It returns that tip.
// It leaves alone a branch that is open, whose commits package byhand takes.
func (s Store) TakeBranch(ctx context.Context, r *Record) (string, error) {
	tip, err := s.Repo.Resolve(r.BranchRef())
	isOpen := s.OpeningOn(r.Base, r.Task) != nil
	if tip == "" || isOpen || slices.Contains([]string{r.Work, r.OldWork, r.Stale}, tip) {
		return tip, err
	}
	r.Keep = append(r.Keep, tip)
	if r.Work == "" {
		if r.ID == "" {
			r.OldWork = tip
		}
		return tip, nil
	}
	behind, err := s.Repo.Contains(ctx, r.Work, tip)
	if !behind && err == nil {
		r.Work = tip
		r.Leftovers = nil
	}
	return tip, err
}

// BreakStaleLocks removes the locks that killed git processes left on our refs.
func (s Store) BreakStaleLocks() {
	for _, dir := range []string{"refs/autobuild", branchPrefix} {
		// The folder may not exist, and a lock that is missed fails the update that needs it.
		_ = filepath.WalkDir(s.Repo.Path(dir), func(path string, _ fs.DirEntry, _ error) error {
			name, isLock := strings.CutSuffix(filepath.Base(path), ".lock")
			task, _, _ := strings.Cut(name, baseMark)
			if isLock && !s.Claim(task).Held() {
				git.BreakLock(path)
			}
			return nil
		})
	}
}
