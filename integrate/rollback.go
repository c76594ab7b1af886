package integrate

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
)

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
	suspects, err := dirtyChanges(ctx, p.Repo, at, i, tip)
	if err != nil {
		return err
	}
	var written, restore []string
	for _, c := range suspects {
		ours, err := writtenBy(ctx, p.Repo, at, c, i.Time)
		if err != nil {
			return err
		}
		if !ours {
			continue
		}
		written = append(written, c.Path)
		if c.Old.ID != "" {
			restore = append(restore, c.Path)
		} else {
			_ = os.Remove(filepath.Join(at.Dir, c.Path)) // if it stays, the next landing says that it is in the way
		}
	}
	if len(written) == 0 {
		return nil
	}
	list := func(paths []string) *strings.Reader { return strings.NewReader(strings.Join(paths, "\x00")) }
	_, err = at.Feed(ctx, list(written), "reset", "--quiet", tip, "--pathspec-from-file=-", "--pathspec-file-nul")
	if err != nil {
		return err
	}
	_, err = at.Feed(ctx, list(restore), "checkout-index", "--force", "--index", "-z", "--stdin")
	return err
}

// dirtyChanges lists a fast-forward's changes to the files that are uncommitted
// in a checkout which is on tip, less those that a person has committed since.
func dirtyChanges(
	ctx context.Context, repo *git.Repo, at git.Checkout, i *store.Intent, tip string,
) ([]git.Change, error) {
	state, err := at.Status(ctx)
	if err != nil || state.Head != tip {
		return nil, err
	}
	changes, err := repo.Diff(i.Old, i.New)
	if err != nil {
		return nil, err
	}
	committed, err := repo.Diff(i.Old, tip)
	if err != nil {
		return nil, err
	}
	dirty := map[string]bool{}
	for _, d := range state.Dirty {
		dirty[d.Path] = true
	}
	for _, c := range committed {
		delete(dirty, c.Path)
	}
	return slices.DeleteFunc(changes, func(c git.Change) bool { return !dirty[c.Path] }), nil
}

// writtenBy reports whether a file is as a fast-forward that began at
// start would leave it: gone, new, or the first part of new.
func writtenBy(ctx context.Context, repo *git.Repo, at git.Checkout, c git.Change, start time.Time) (bool, error) {
	file := filepath.Join(at.Dir, c.Path)
	info, err := os.Lstat(file)
	if err != nil || info.IsDir() {
		return true, nil
	}
	if info.ModTime().Before(start.Add(-time.Second)) || c.New.ID == "" {
		return false, nil
	}
	want, err := repo.Read(c.New.ID)
	if err != nil {
		return false, err
	}
	if target, err := os.Readlink(file); err == nil {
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
