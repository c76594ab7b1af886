package project

import (
	"context"
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/forge"
)

// DetectBase guesses the base branch: the remote's default, else a usual name, else the branch that is checked out.
func (p *Project) DetectBase(ctx context.Context) string {
	remote, _ := p.Repo.Run(ctx, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
	current, _ := p.Repo.Run(ctx, "branch", "--show-current")
	usual := []string{strings.TrimPrefix(remote, "refs/remotes/origin/"), "main", "master", "trunk", "develop"}
	for _, name := range usual[1:] {
		if name == current && remote == "" {
			return name
		}
	}
	for _, name := range usual {
		if id, _ := p.Repo.Resolve("refs/heads/" + name); id != "" && name != "" {
			return name
		}
	}
	if current != "" {
		return current
	}
	if branch, _ := p.Repo.Run(ctx, "for-each-ref", "--count=1", "--sort=-committerdate", "--format=%(refname:lstrip=2)", "refs/heads"); branch != "" {
		return branch
	}
	return config.Default().BaseBranch
}

// DetectIntegration picks pull requests where they would work, and merging otherwise.
func (p *Project) DetectIntegration(ctx context.Context) string {
	if url, _ := p.Repo.Run(ctx, "remote", "get-url", "origin"); url != "" {
		if _, err := forge.Open(ctx, forge.Options{RemoteURL: url}); err == nil {
			return config.ModePR
		}
	}
	return config.ModeAutoMerge
}
