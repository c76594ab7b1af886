package workspace

import (
	"cmp"
	"context"
	"slices"

	"autobuild/backlog"
	"autobuild/internal/git"
)

// Why a run does not see a task file as it is in the checkout.
const (
	NotCommitted = "not committed"
	NotPushed    = "not pushed"
)

// Pending maps the task files that are not yet on base as they are in the checkout, by path, to why.
func (p *Project) Pending(ctx context.Context) (map[string]string, error) {
	pending := map[string]string{}
	unpushed, err := p.Unpushed(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range unpushed {
		pending[c.Path] = NotPushed
	}
	// A task that git ignores is not committed either.
	args := []string{"--ignored", "--", p.Config.TasksDir}
	if p.Tasks.Tool != nil {
		args = append(args, p.Tasks.Tool.Completed)
	}
	status, err := p.Repo.Status(ctx, args...)
	for _, d := range status.Dirty {
		pending[d.Path] = NotCommitted
	}
	for path := range pending {
		if !p.Tasks.Holds(path) {
			delete(pending, path)
		}
	}
	return pending, err
}

// Unpushed lists what the local base has changed since it parted from the remote one.
// It leaves out the files that are the same there, as they are after a squash merge.
func (p *Project) Unpushed(ctx context.Context) ([]git.Change, error) {
	if p.BaseRef() == p.LocalRef() {
		return nil, nil
	}
	local, localErr := p.Repo.Resolve(p.LocalRef())
	remote, remoteErr := p.Repo.Resolve(p.BaseRef())
	if err := cmp.Or(localErr, remoteErr); err != nil || local == "" || remote == local {
		return nil, err
	}
	if remote == "" {
		return p.Repo.Diff("", local)
	}
	common, err := p.Repo.MergeBase(ctx, local, remote)
	if err != nil {
		return nil, err
	}
	changes, changesErr := p.Repo.Diff(common, local)
	differences, differencesErr := p.Repo.Diff(remote, local)
	differs := map[string]bool{}
	for _, c := range differences {
		differs[c.Path] = true
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return !differs[c.Path] })
	return changes, cmp.Or(changesErr, differencesErr)
}

// Overlay is the backlog that base would hold if the pending files were on it.
func (p *Project) Overlay(b *backlog.Backlog, pending map[string]string) (*backlog.Backlog, error) {
	if len(pending) == 0 {
		return b, nil
	}
	b, err := p.Tasks.Overlay(b, func(path string) bool { return pending[path] != "" })
	if err != nil {
		return nil, Refusal{err}
	}
	return b, nil
}
