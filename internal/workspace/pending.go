package workspace

import (
	"context"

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
	local, err := p.Repo.Resolve(p.LocalRef())
	if err != nil {
		return nil, err
	}
	if local != "" && p.BaseRef() != p.LocalRef() {
		unpushed, err := p.unpushed(ctx, local)
		if err != nil {
			return nil, err
		}
		for _, c := range unpushed {
			pending[c.Path] = NotPushed
		}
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

// unpushed lists what the local base has changed since it parted from the remote one.
func (p *Project) unpushed(ctx context.Context, local string) ([]git.Change, error) {
	remote, err := p.Repo.Resolve(p.BaseRef())
	if err != nil || remote == local {
		return nil, err
	}
	common := ""
	if remote != "" {
		common, err = p.Repo.MergeBase(ctx, local, remote)
	}
	if err != nil {
		return nil, err
	}
	return p.Repo.Diff(common, local)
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
