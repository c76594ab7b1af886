package integrate

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
)

// This file moves the local base branch, and with it the user's checkout.

// lockPatience is how long a landing waits for a lock that an editor holds.
const lockPatience = 5 * time.Second

// fastForward moves the local base branch from one commit to a later one, and with it the checkout that is on it.
func fastForward(ctx context.Context, p *workspace.Project, from, to string) error {
	if lease, err := p.Committing().Take(time.Minute); err == nil { // without it, git's own locks decide
		defer lease.Abandon()
	}
	deadline := time.Now().Add(lockPatience)
	waits := doubling(10*time.Millisecond, time.Second)
	for {
		tip, err := p.Repo.Resolve(p.LocalRef())
		if err != nil || tip == to {
			return err
		}
		if tip != from {
			return ErrMoved
		}
		at, failure := tryForward(ctx, p, from, to)
		if failure == nil {
			continue // to see that it was base that moved
		}
		if gitRefused := proc.ExitCode(failure) >= 0; !gitRefused {
			return failure
		}
		tip, err = p.Repo.Resolve(p.LocalRef())
		if err != nil {
			return err
		}
		if tip != from {
			continue
		}
		edits, err := editsInTheWay(ctx, p.Repo, at, from, to)
		if err != nil {
			return err
		}
		if len(edits) > 0 || time.Now().After(deadline) {
			return &Obstacle{Files: edits, Cause: failure}
		}
		time.Sleep(waits.NextBackOff())
	}
}

// tryForward makes one try, and returns the checkout that is on base, if one is.
func tryForward(ctx context.Context, p *workspace.Project, from, to string) (git.Checkout, error) {
	at, err := p.Repo.CheckoutOf(ctx, p.LocalRef())
	if err != nil {
		return at, err
	}
	plan := store.Intent{Locks: []string{p.Repo.Path(p.LocalRef() + ".lock")}, Ref: p.LocalRef(), Old: from, New: to}
	if git.Exists(at.Dir) {
		plan.Dir, plan.GitDir = at.Dir, at.GitDir
		for _, name := range []string{"index.lock", "HEAD.lock", "ORIG_HEAD.lock"} {
			plan.Locks = append(plan.Locks, filepath.Join(at.GitDir, name))
		}
	} else {
		at = git.Checkout{}
	}
	// A lock that is there already is someone else's, and must never be taken for ours after a kill.
	if i := slices.IndexFunc(plan.Locks, git.Exists); i >= 0 {
		complaint := plan.Locks[i] + " exists; if no git command is running, remove it"
		return at, &proc.Error{Name: "git", Code: 1, Stderr: complaint}
	}
	intent, err := p.Intend(p.Config.BaseBranch, plan)
	if err != nil {
		return at, err
	}
	crash.Point("intent-written")
	failure := moveBase(ctx, p, at, to)
	crash.Point("fast-forwarded")
	if git.Killed(failure) {
		intent.BreakLocks()
	}
	if failure != nil { // git also leaves files behind when the disk fills, or a filter fails
		if err := rollBackCheckout(ctx, p, intent); err != nil {
			// With no exit code in it, this ends the run, and the next one finds the intent.
			return at, errors.New(failure.Error() + ": " + err.Error())
		}
	}
	intent.Done()
	return at, failure
}

// moveBase has git do the fast-forward, in the checkout at if there is one.
func moveBase(ctx context.Context, p *workspace.Project, at git.Checkout, to string) error {
	const action = "GIT_REFLOG_ACTION=autobuild"
	if at.Dir != "" {
		_, err := at.With(action).Run(ctx, "-c", "core.fsync=index,reference", "merge", "--quiet", "--ff-only",
			"--no-autostash", "--no-squash", "--no-overwrite-ignore", "--no-verify-signatures", to)
		return err
	}
	return p.Repo.WithWorktrees(func() error {
		_, err := p.Repo.With(action).Run(ctx, fetchCommand(".", to+":"+p.LocalRef())...)
		return err
	})
}

// editsInTheWay lists the paths that a fast-forward would write and that hold something of a person's.
func editsInTheWay(ctx context.Context, repo *git.Repo, at git.Checkout, from, to string) ([]string, error) {
	if at.Dir == "" {
		return nil, nil
	}
	changes, err := repo.Diff(from, to)
	if err != nil {
		return nil, err
	}
	isDirty, err := dirtyPaths(ctx, at)
	return slices.DeleteFunc(git.Paths(changes), func(name string) bool { return !isDirty(name) }), err
}

// dirtyPaths tells whether a path holds something that HEAD does not, be it edited, untracked or ignored.
func dirtyPaths(ctx context.Context, at git.Checkout) (func(name string) bool, error) {
	state, err := at.Status(ctx, "--ignored=matching")
	dirty := map[string]bool{}
	for _, d := range state.Dirty {
		dirty[d.Path] = true
	}
	return func(name string) bool {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if dirty[dir] || dirty[dir+"/"] && git.Exists(filepath.Join(at.Dir, name)) {
				return true
			}
		}
		return dirty[name]
	}, err
}

// StillInTheWay reports whether any of the files that kept a landing waiting still holds a person's edit.
// In doubt it says no: the landing is then tried again, and that reports what is wrong.
func StillInTheWay(ctx context.Context, p *workspace.Project, files []string) bool {
	at, err := p.Repo.CheckoutOf(ctx, p.LocalRef())
	if err != nil || at.Dir == "" || len(files) == 0 {
		return false
	}
	isDirty, err := dirtyPaths(ctx, at)
	return err == nil && slices.ContainsFunc(files, isDirty)
}
