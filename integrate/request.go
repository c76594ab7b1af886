package integrate

import (
	"context"
	"errors"

	"autobuild/internal/proc"
	"autobuild/internal/workspace"
)

// RemoteTip fetches a branch, and returns its tip on the remote, or "" if it is not there.
func RemoteTip(ctx context.Context, p *workspace.Project, branch string) (tip string, err error) {
	const noSuchRef = 2
	err = retrying(ctx, p, func() (bool, error) {
		failure := fetch(ctx, p, branch)
		if failure == nil {
			tip, failure = p.Repo.Resolve(trackingRef(p, branch))
			return false, failure
		}
		return true, network(ctx, p, branch, func(ctx context.Context) error {
			if _, err := p.Repo.Run(ctx, "ls-remote", "--exit-code", "--", p.Config.Remote, "refs/heads/"+branch); proc.ExitCode(err) == noSuchRef {
				return nil
			}
			return failure
		})
	})
	return tip, err
}

// PushBranch sets a branch on the remote to commit, if it is at old there. An empty old means that it must not exist.
func PushBranch(ctx context.Context, p *workspace.Project, branch, old, commit string) error {
	failure := retrying(ctx, p, func() (bool, error) { return true, push(ctx, p, branch, old, commit) })
	if failure == nil {
		return nil
	}
	tip, err := RemoteTip(ctx, p, branch)
	if tip == commit { // only the reply was lost
		return nil
	}
	return errors.Join(failure, err)
}

// PullTemplate is the pull request template in a commit, or "".
func PullTemplate(p *workspace.Project, commit string) (string, error) {
	return pullTemplate(p.Repo, commit)
}

// CodeList shows names or commands as code, in a text for a forge.
func CodeList(items ...string) string { return codeList(items) }
