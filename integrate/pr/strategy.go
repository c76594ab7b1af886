package pr

import (
	"cmp"
	"context"
	"errors"

	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/config"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// Strategy is integrate.Branch, with each branch pushed and offered as a pull request.
type Strategy struct {
	integrate.Branch

	forge forge.Forge // nil on a host that has no pull requests for us
	only  []string

	// These save requests and time waits. Nothing is lost with them.
	tracked     map[string]*trackedPR
	undeletable map[string]bool   // the tasks whose merged branch the remote would not delete
	noWorkAt    map[string]string // by task, a tip of its remote branch that was found to hold no finished work
	mergedOn    string            // base as it was before our last merge
}

// New makes the strategy. only names the tasks to follow, or is empty for all.
func New(ctx context.Context, branch integrate.Branch, only []string) (*Strategy, error) {
	f, err := OpenForge(ctx, branch.Project)
	if err != nil {
		return nil, err
	}
	return &Strategy{
		Branch:      branch,
		forge:       f,
		only:        only,
		tracked:     map[string]*trackedPR{},
		undeletable: map[string]bool{},
		noWorkAt:    map[string]string{},
	}, nil
}

// Sync implements integrate.Strategy.
func (s *Strategy) Sync(ctx context.Context, quick bool) (integrate.Progress, error) {
	round := &syncRound{Strategy: s, p: s.Project, quick: quick}
	err := round.run(ctx)
	if is[*forge.LoginError](err) {
		err = reaper.Halt{Err: err}
	}
	return round.Progress, cmp.Or(err, round.taskErrors)
}

// OpenForge opens the remote's forge. It is nil if the mode needs none, or the host is not a known forge.
func OpenForge(ctx context.Context, p *workspace.Project) (forge.Forge, error) {
	if p.Config.Integration != config.ModePR {
		return nil, nil
	}
	f, err := hosts.Open(ctx, forge.Options{
		RemoteURL:  p.RemoteURL,
		Kind:       p.Config.Forge,
		MaxRetries: p.Config.IntegrationMaxRetries,
	})
	if errors.Is(err, forge.ErrUnknownHost) {
		return nil, nil
	}
	return f, err
}

// Find is the latest pull request from a branch, in any state. Its Number is 0 if there is none, or f is nil.
func Find(ctx context.Context, f forge.Forge, branch string) (forge.PR, error) {
	if f == nil {
		return forge.PR{}, nil
	}
	pr, err := f.FindPR(ctx, branch)
	if errors.Is(err, forge.ErrNotFound) {
		return forge.PR{}, nil
	}
	return pr, err
}

// is reports whether err wraps an error of type E.
func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
