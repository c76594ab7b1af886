package scaffold

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/config"
	"autobuild/internal/git"
)

// DetectBase guesses the base branch: the remote's default, else a usual name, else the branch that is checked out.
func DetectBase(ctx context.Context, repo *git.Repo) (string, error) {
	remote, err := repo.SymbolicRef(ctx, "refs/remotes/origin/HEAD")
	if err != nil {
		return "", err
	}
	current, err := repo.CurrentBranch(ctx)
	if err != nil {
		return "", err
	}
	names := []string{"main", "master", "trunk", "develop"}
	if remote != "" {
		names = slices.Insert(names, 0, strings.TrimPrefix(remote, "refs/remotes/origin/"))
	} else if slices.Contains(names, current) {
		return current, nil
	}
	for _, name := range names {
		tip, err := repo.Resolve("refs/heads/" + name)
		if tip != "" || err != nil {
			return name, err
		}
	}
	if current != "" {
		return current, nil
	}
	newest, err := repo.Run(ctx, "for-each-ref", "--count=1", "--sort=-committerdate",
		"--format=%(refname:lstrip=2)", "refs/heads")
	return cmp.Or(newest, config.Default().BaseBranch), err
}

// DetectIntegration picks pull requests where they would work, and merging otherwise.
func DetectIntegration(ctx context.Context, repo *git.Repo) (string, error) {
	url, err := repo.RemoteURL(ctx, "origin")
	if url == "" {
		return config.ModeAutoMerge, err
	}
	_, err = hosts.Open(ctx, forge.Options{RemoteURL: url})
	if err != nil {
		return config.ModeAutoMerge, nil // the forge is unknown, or there is no login for it
	}
	return config.ModePR, nil
}
