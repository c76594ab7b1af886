package pr

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// Proposal is the pull request that offers the commits of the local base.
type Proposal struct {
	Branch, URL string
	Commit      string // the newest
}

// Propose pushes the commits that the remote's base lacks to a branch, and opens a pull request for them.
// Called again, it adds newer commits to that pull request. It changes neither the checkout nor a local branch.
func Propose(ctx context.Context, p *workspace.Project) (Proposal, error) {
	c := p.Config
	if p.RemoteURL == "" {
		return Proposal{}, workspace.Refuse("a run reads your own %s, so there is nothing to propose; "+
			"for pull requests, add a remote and set integration: pr", c.BaseBranch)
	}
	f, err := hosts.Open(ctx, forge.Options{RemoteURL: p.RemoteURL, Kind: c.Forge, MaxRetries: c.IntegrationMaxRetries})
	if err != nil {
		return Proposal{}, workspace.Refuse("%w", err)
	}
	if err := integrate.FetchBase(ctx, p); err != nil {
		return Proposal{}, fmt.Errorf("cannot fetch %s from %s: %w", c.BaseBranch, c.Remote, err)
	}
	unpushed, err := p.Unpushed(ctx)
	if err != nil {
		return Proposal{}, err
	}
	if len(unpushed.Changes) == 0 {
		return Proposal{}, workspace.Refuse("%s has all that your %s has; commit what you want to propose first",
			c.Remote, c.BaseBranch)
	}
	if unpushed.Merged != "" {
		return Proposal{}, workspace.Refuse("%s has merged your earlier commits; type: %s && %s",
			c.Remote, integrate.CatchUpCommand(p, unpushed.Merged), integrate.Propose)
	}
	list, err := p.Repo.Run(ctx, "rev-list", "--topo-order", "--reverse", p.LocalRef(), "^"+p.BaseRef(), "--")
	if err != nil {
		return Proposal{}, err
	}
	commits := strings.Fields(list)
	branch := "autobuild-backlog-" + git.Short(commits[0]) // it stays the same as commits are added
	newest := commits[len(commits)-1]
	if err := addTo(ctx, p, branch, newest); err != nil {
		return Proposal{}, err
	}
	pr, err := f.CreatePR(ctx, describeProposal(p, branch, git.Paths(unpushed.Changes)))
	return Proposal{Branch: branch, URL: pr.URL, Commit: newest}, err
}

// addTo pushes a commit to a branch, unless that would drop what is there.
func addTo(ctx context.Context, p *workspace.Project, branch, commit string) error {
	old, err := integrate.RemoteTip(ctx, p, branch)
	if old == commit || err != nil {
		return err
	}
	if old != "" {
		follows, err := p.Repo.Contains(ctx, commit, old)
		if err != nil {
			return err
		}
		if !follows {
			return workspace.Refuse("%s has commits that your %s lacks; take them with: git pull --rebase %s %[1]s",
				branch, p.Config.BaseBranch, text.Quote(p.Config.Remote))
		}
	}
	return integrate.PushBranch(ctx, p, branch, old, commit)
}

func describeProposal(p *workspace.Project, branch string, paths []string) forge.NewPR {
	title := "Update the backlog"
	if !slices.ContainsFunc(paths, p.Tasks.Holds) {
		title = "Update " + p.Config.BaseBranch
	}
	return forge.NewPR{
		Head:  branch,
		Base:  p.Config.BaseBranch,
		Title: title,
		Body:  "autobuild runs tasks once they are on the base branch.\n\nFiles: " + codeList(paths...),
	}
}
