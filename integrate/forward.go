package integrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// lockPatience is how long a landing waits for a lock that an editor holds.
const lockPatience = 5 * time.Second

// fastForward moves the local base branch from one commit to a later one, and with it the checkout that is on it.
func fastForward(ctx context.Context, p *workspace.Project, from, to string) error {
	if lease, err := p.Committing().Take(time.Minute); err == nil { // without it, git's own locks decide
		defer lease.Abandon()
	}
	for deadline, pause := time.Now().Add(lockPatience), 10*time.Millisecond; ; pause *= 2 {
		if tip, err := p.Repo.Resolve(p.LocalRef()); err != nil || tip == to {
			return err
		} else if tip != from {
			return errMoved
		}
		at, err := tryForward(ctx, p, from, to)
		if err == nil {
			continue // to see that it was base that moved
		} else if proc.ExitCode(err) < 0 {
			return err
		}
		blocked := &obstacle{cause: err}
		tip, err := p.Repo.Resolve(p.LocalRef())
		if err != nil {
			return err
		}
		if tip != from {
			continue
		}
		if blocked.files, err = editsInTheWay(ctx, p.Repo, at, from, to); err != nil {
			return err
		}
		if len(blocked.files) > 0 || time.Now().After(deadline) {
			return blocked
		}
		time.Sleep(min(pause, time.Second))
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
		return at, &proc.Error{Name: "git", Code: 1, Stderr: plan.Locks[i] + " exists; if no git command is running, remove it"}
	}
	intent, err := p.Intend(p.Config.BaseBranch, plan)
	if err != nil {
		return at, err
	}
	crash.Point("intent-written")
	if at.Dir != "" {
		_, err = at.With("GIT_REFLOG_ACTION=autobuild").Run(ctx, "-c", "core.fsync=index,reference",
			"merge", "--quiet", "--ff-only", "--no-autostash", "--no-squash", "--no-overwrite-ignore", "--no-verify-signatures", to)
	} else {
		err = p.Repo.WithWorktrees(func() error {
			_, err := p.Repo.With("GIT_REFLOG_ACTION=autobuild").Run(ctx, slices.Concat(fetchArgs, []string{".", to + ":" + p.LocalRef()})...)
			return err
		})
	}
	crash.Point("fast-forwarded")
	if git.Killed(err) {
		intent.BreakLocks()
	}
	if err != nil { // git also leaves files behind when the disk fills, or a filter fails
		if fixErr := rollBackCheckout(ctx, p, intent); fixErr != nil {
			// With no exit code in it, this ends the run, and the next one finds the intent.
			return at, fmt.Errorf("%s: %s", err.Error(), fixErr.Error())
		}
	}
	intent.Done()
	return at, err
}

// Recover clears away the steps that a dead supervisor left half done. Its processes must have ended.
func Recover(ctx context.Context, p *workspace.Project) error {
	for _, intent := range p.Intents(p.Config.BaseBranch) {
		intent.BreakLocks()
		if err := rollBackCheckout(ctx, p, intent); err != nil {
			return fmt.Errorf("fixing a half-done landing in %s: %w", intent.Dir, err)
		}
		intent.Done()
	}
	return nil
}

// rollBackCheckout takes back the files that a fast-forward wrote before it was cut short,
// so that the queue can make it again. A file that a person has edited is left alone.
func rollBackCheckout(ctx context.Context, p *workspace.Project, i *store.Intent) error {
	tip, err := p.Repo.Resolve(p.LocalRef()) // a person may have committed meanwhile
	if !git.Exists(i.Dir) || tip == i.New || err != nil {
		return err
	}
	at := p.Repo.At(i.Dir, i.GitDir).With("GIT_LITERAL_PATHSPECS=1")
	status, err := at.Status(ctx)
	if err != nil || status.Head != tip {
		return err
	}
	changes, err1 := p.Repo.Diff(i.Old, i.New)
	theirs, err2 := p.Repo.Diff(i.Old, tip)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	dirty := map[string]bool{}
	for _, d := range status.Dirty {
		dirty[d.Path] = true
	}
	for _, c := range theirs {
		delete(dirty, c.Path)
	}
	var written, restore []string
	for _, c := range changes {
		if !dirty[c.Path] {
			continue
		}
		ours, err := writtenBy(ctx, p.Repo, at, c, i.Time)
		if err != nil {
			return err
		}
		if !ours {
			continue
		}
		if written = append(written, c.Path); c.Old.ID != "" {
			restore = append(restore, c.Path)
		} else {
			_ = os.Remove(filepath.Join(at.Dir, c.Path))
		}
	}
	if len(written) == 0 {
		return nil
	}
	list := func(paths []string) *strings.Reader { return strings.NewReader(strings.Join(paths, "\x00")) }
	if _, err := at.Feed(ctx, list(written), "reset", "--quiet", tip, "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
		return err
	}
	_, err = at.Feed(ctx, list(restore), "checkout-index", "--force", "--index", "-z", "--stdin")
	return err
}

// writtenBy reports whether a file is as a fast-forward that began at start would leave it: gone, new, or the first part of new.
func writtenBy(ctx context.Context, repo *git.Repo, at git.Checkout, c git.Change, start time.Time) (bool, error) {
	file := filepath.Join(at.Dir, c.Path)
	info, err := os.Lstat(file)
	if err != nil || info.IsDir() {
		return true, nil
	} else if info.ModTime().Before(start.Add(-time.Second)) || c.New.ID == "" {
		return false, nil
	}
	want, err := repo.Read(c.New.ID)
	if err != nil {
		return false, err
	}
	target, err := os.Readlink(file)
	if err == nil {
		return target == string(want.Data), nil
	}
	id, err := at.Run(ctx, "hash-object", "--", c.Path)
	if err != nil {
		return false, err
	}
	if id == c.New.ID || id == c.Old.ID {
		return id == c.New.ID, nil
	}
	have, err := os.ReadFile(file)
	cutShort := len(have)%4096 == 0 && bytes.HasPrefix(want.Data, have) // a write is cut at the end of a page
	return err == nil && cutShort, nil
}

// obstacle is something of a person's that keeps base from moving for now.
type obstacle struct {
	files []string // uncommitted edits, if those are the cause
	cause error
}

func (o *obstacle) Error() string {
	if len(o.files) > 0 {
		return "your uncommitted changes to " + text.List(o.files) + " are in the way; commit or stash them"
	}
	return "base cannot move just now, as during a rebase or a merge of yours: " + text.Head(text.Line(o.cause.Error()), 300)
}

// findings yields the entries that must wait, so that the others can pass them.
func (o *obstacle) findings(repo *git.Repo, batch []*entry) iter.Seq2[*entry, *reaper.Finding] {
	waiting := map[*entry]*obstacle{}
	for _, e := range batch {
		changes, err := repo.Diff(e.cand.onto, e.cand.commit)
		if err != nil { // in doubt it waits
			waiting[e] = o
			continue
		}
		own := slices.DeleteFunc(git.Paths(changes), func(name string) bool { return !slices.Contains(o.files, name) })
		if len(own) > 0 || len(o.files) == 0 {
			waiting[e] = &obstacle{own, o.cause}
		}
	}
	if len(waiting) == 0 {
		waiting[batch[0]] = o
	}
	return func(yield func(*entry, *reaper.Finding) bool) {
		for _, e := range batch {
			if w := waiting[e]; w != nil && !yield(e, reaper.Find(store.InTheWay, w.Error(), w.files...)) {
				return
			}
		}
	}
}

// editsInTheWay lists the paths that a fast-forward would write and that hold something of a person's.
func editsInTheWay(ctx context.Context, repo *git.Repo, at git.Checkout, from, to string) ([]string, error) {
	if at.Dir == "" {
		return nil, nil
	}
	changes, err1 := repo.Diff(from, to)
	dirty, err2 := dirtyPaths(ctx, at)
	return slices.DeleteFunc(git.Paths(changes), func(name string) bool { return !dirty(name) }), errors.Join(err1, err2)
}

// dirtyPaths tells whether a path holds something that HEAD does not, be it edited, untracked or ignored.
func dirtyPaths(ctx context.Context, at git.Checkout) (func(name string) bool, error) {
	status, err := at.Status(ctx, "--ignored=matching")
	dirty := map[string]bool{}
	for _, d := range status.Dirty {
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
	dirty, err := dirtyPaths(ctx, at)
	return err == nil && slices.ContainsFunc(files, dirty)
}
