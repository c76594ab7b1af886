package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// findStart fills in From, and returns the commit to build on. When the result is to be pushed, that is the remote's.
func (e *engine) findStart(ctx context.Context) (string, error) {
	r := e.r
	named := r.From != "" || r.Onto != ""
	if err := e.defaultFrom(ctx); err != nil {
		return "", err
	}
	if !named {
		e.warnOfUncommittedChanges(ctx)
	}
	local, err := e.p.Repo.Resolve("refs/heads/" + r.From)
	if err != nil {
		return "", err
	}
	if r.NoPush && r.Onto == "" {
		if local == "" {
			return "", workspace.Refuse("the branch %s has no commit to start from; "+
				`in a new repository, type: git commit --allow-empty -m "Start"`, r.From)
		}
		return local, nil
	}

	start, err := e.fetchStart(ctx)
	if err != nil {
		return "", err
	}
	if r.Onto == "" {
		if err := e.checkPushed(ctx, local, start, named); err != nil {
			return "", err
		}
		if err := e.checkRemoteBranchFree(ctx); err != nil {
			return "", err
		}
	}
	if err := e.checkPullRequest(ctx); err != nil {
		return "", err
	}
	return start, nil
}

// defaultFrom makes From the branch that is checked out, if it is not set.
func (e *engine) defaultFrom(ctx context.Context) error {
	if e.r.From != "" {
		return nil
	}
	current, err := e.p.Repo.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	if current == "" {
		return workspace.Refuse("no branch is checked out; name the one to start from with --from")
	}
	e.r.From = current
	return nil
}

func (e *engine) warnOfUncommittedChanges(ctx context.Context) {
	status, err := e.p.Repo.Status(ctx)
	if err != nil {
		return // the request does not use the checkout, so only this warning is lost
	}
	for _, dirty := range status.Dirty {
		if !strings.HasPrefix(dirty.Path, ".autobuild/") {
			e.warn("your uncommitted changes are left alone, and no session sees them")
			return
		}
	}
}

// fetchStart is the remote's tip of the branch to start from.
func (e *engine) fetchStart(ctx context.Context) (string, error) {
	remote, branch := e.p.Config.Remote, cmp.Or(e.r.Onto, e.r.From)
	start, err := integrate.RemoteTip(ctx, e.p, branch)
	if err != nil {
		return "", workspace.Refuse("cannot fetch %s from %s: %w", branch, remote, err)
	}
	if start == "" {
		return "", workspace.Refuse("%s is not on %s; %s", branch, remote, pushAdvice(remote, branch))
	}
	return start, nil
}

// checkPushed refuses a local From with commits that the remote's lacks. If the user named From, it only warns.
func (e *engine) checkPushed(ctx context.Context, localTip, remoteTip string, named bool) error {
	if localTip == "" {
		return nil
	}
	pushed, err := e.p.Repo.Contains(ctx, remoteTip, localTip)
	if pushed || err != nil {
		return err
	}
	remote, branch := e.p.Config.Remote, e.r.From
	if !named {
		advice := pushAdvice(remote, branch)
		if integrate.IsProtected(ctx, e.p, branch) {
			advice = "it is protected, so start without them with --from " + text.Quote(branch) + ", or pass --no-push"
		}
		return workspace.Refuse("%s has commits that %s lacks, and a pull request would show them; %s",
			branch, remote, advice)
	}
	e.warn(fmt.Sprintf("starting from %s/%s, which lacks some commits of your %[2]s", remote, branch))
	return nil
}

func pushAdvice(remote, branch string) string {
	return "type: git push " + text.Quote(remote) + " " + text.Quote(branch) + ", or pass --no-push"
}

// checkRemoteBranchFree refuses a request whose result would be pushed to a branch that exists.
func (e *engine) checkRemoteBranchFree(ctx context.Context) error {
	remote, branch := e.p.Config.Remote, e.remoteBranch()
	tip, err := integrate.RemoteTip(ctx, e.p, branch)
	if err != nil {
		return workspace.Refuse("cannot tell whether %s has a branch %s: %w", remote, branch, err)
	}
	if tip != "" {
		return workspace.Refuse("%s has a branch %s already; choose another id, or add to it with --onto",
			remote, branch)
	}
	return nil
}

// checkPullRequest refuses a request whose result could not end up in an open pull request.
func (e *engine) checkPullRequest(ctx context.Context) error {
	if e.Forge == nil {
		return nil
	}
	r, branch := e.r, e.remoteBranch()
	pr, err := e.Forge.FindPR(ctx, branch)
	_, temporary := errors.AsType[*forge.TemporaryError](err)
	switch {
	case temporary: // the forge is not needed until the work is done
		e.warn(err.Error())
	case errors.Is(err, forge.ErrNotFound):
		if r.Onto == r.From {
			return workspace.Refuse("%s has no pull request; name the branch to open one against with --from", r.Onto)
		}
	case err != nil:
		return workspace.Refuse("%w", err)
	case r.Onto == "":
		return workspace.Refuse("%s has had a pull request already, %s; choose another id", branch, pr.URL)
	case pr.State != forge.StateOpen:
		return workspace.Refuse("the pull request of %s is %s, so commits there would reach nobody", branch, pr.State)
	}
	return nil
}
