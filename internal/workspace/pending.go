package workspace

import (
	"context"

	"autobuild/backlog"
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
	for _, c := range unpushed.Changes {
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
