package scaffold

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/config"
	"autobuild/internal/git"
)

// DetectBase guesses the base branch: the remote's default, else a usual name, else the branch that is checked out.
func DetectBase(ctx context.Context, repo *git.Repo) (string, error) {
	base, err := chooseBase(ctx, repo)
	return base.Value, err
}

// chooseBase is DetectBase with its reason.
func chooseBase(ctx context.Context, repo *git.Repo) (Choice, error) {
	remote, err := repo.SymbolicRef(ctx, "refs/remotes/origin/HEAD")
	if err != nil {
		return Choice{}, err
	}
	current, err := repo.CurrentBranch(ctx)
	if err != nil {
		return Choice{}, err
	}
	checkedOut := Choice{Value: current, Why: "it is checked out"}
	var likely []Choice
	if remote != "" {
		name := strings.TrimPrefix(remote, "refs/remotes/origin/")
		likely = []Choice{{Value: name, Why: "it is origin's default branch"}}
	}
	for _, name := range []string{"main", "master", "trunk", "develop"} {
		if remote == "" && name == current {
			return checkedOut, nil
		}
		likely = append(likely, Choice{Value: name, Why: "it has a usual name for a base branch"})
	}
	for _, branch := range likely {
		tip, err := repo.Resolve("refs/heads/" + branch.Value)
		if tip != "" || err != nil {
			return branch, err
		}
	}
	if current != "" {
		return checkedOut, nil
	}
	newest, err := repo.Run(ctx, "for-each-ref", "--count=1", "--sort=-committerdate",
		"--format=%(refname:lstrip=2)", "refs/heads")
	return Choice{Value: cmp.Or(newest, config.Default().BaseBranch), Why: "no branch has a newer commit"}, err
}

// chooseIntegration picks pull requests where they would work, and merging otherwise.
func chooseIntegration(ctx context.Context, repo *git.Repo) (Choice, error) {
	merge := func(why string) Choice {
		return Choice{Value: config.ModeAutoMerge, Why: why + ", so checked work is merged here, and nothing is pushed"}
	}
	url, err := repo.RemoteURL(ctx, "origin")
	if url == "" {
		return merge("there is no remote named origin"), err
	}
	_, err = hosts.Open(ctx, forge.Options{RemoteURL: url})
	if login, ok := errors.AsType[*forge.LoginError](err); ok {
		choice := merge("you are not logged in to " + login.Host)
		choice.Why += "; for pull requests, choose pr and " + login.Fix
		return choice, nil
	}
	if err != nil {
		return merge("origin is not known to be on GitHub or Gitea"), nil
	}
	const why = "you are logged in to origin's forge, so each task is pushed and becomes a pull request"
	return Choice{Value: config.ModePR, Why: why}, nil
}
