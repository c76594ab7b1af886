package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// openBranch finds the forge and, for a new request, its start, where it makes the run branch.
func (e *engine) openBranch(ctx context.Context, fresh bool) (err error) {
	r, p := e.r, e.p
	url, err := p.Repo.RemoteURL(ctx, p.Config.Remote)
	if err != nil {
		return err
	}
	if url == "" && r.Onto != "" {
		return workspace.Refuse("there is no remote %q to have the branch %s", p.Config.Remote, r.Onto)
	} else if url == "" && !r.NoPush && fresh {
		e.warn(fmt.Sprintf("there is no remote %q for a pull request, so the result is left on a branch", p.Config.Remote))
		r.NoPush, r.NoRemote = true, true
	}
	if !r.NoPush && e.Forge == nil {
		e.Forge, err = hosts.Open(ctx, forge.Options{RemoteURL: url, Kind: p.Config.Forge, MaxRetries: p.Config.IntegrationMaxRetries})
		if errors.Is(err, forge.ErrUnknownHost) {
			e.Forge = nil
			e.warn("the remote is no known forge, so the result is pushed and no pull request is opened; if it is one, set forge: github or forge: gitea")
		} else if err != nil {
			return workspace.Refuse("%w; or pass --no-push", err)
		}
	}
	tip, err := p.Repo.Resolve(p.LocalRef())
	if err != nil || !fresh && tip != "" {
		return err
	} else if !fresh {
		return workspace.Refuse("the branch %s is gone; put it back from git's reflog, or start again with: autobuild do", RunBranch(r.ID))
	}
	if r.Start, err = e.findStart(ctx); err != nil {
		return err
	}
	if err := e.checkBranchNames(ctx, tip); err != nil {
		return err
	}
	if err := p.Repo.UpdateRefs(git.Update{Ref: p.LocalRef(), Old: tip, New: r.Start}); err != nil {
		return workspace.Refuse("cannot make the branch %s: %w", RunBranch(r.ID), err)
	}
	return nil
}

// checkBranchNames refuses a new request whose branches cannot be made. tip is the run branch's, if it exists.
func (e *engine) checkBranchNames(ctx context.Context, tip string) error {
	id, repo := e.r.ID, e.p.Repo
	for _, folder := range []string{path.Dir(RunBranch(id)), path.Dir(ResultBranch(id))} {
		clash, err := repo.Resolve("refs/heads/" + folder)
		if err != nil {
			return err
		}
		if clash != "" {
			return workspace.Refuse("a branch named %s keeps git from making %[1]s/%s; "+
				"type: git branch -m %[1]s %[1]s-old", folder, id)
		}
	}
	result, err1 := repo.Resolve("refs/heads/" + ResultBranch(id))
	unused, err2 := e.contains(ctx, e.r.Start, cmp.Or(tip, e.r.Start))
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if result != "" || !unused {
		return workspace.Refuse("the branch %s or %s exists already; choose another id", RunBranch(id), ResultBranch(id))
	}
	return nil
}

// contains reports whether ancestor is in the history of commit. It is not if either is "".
func (e *engine) contains(ctx context.Context, commit, ancestor string) (bool, error) {
	if commit == "" || ancestor == "" {
		return false, nil
	}
	return e.p.Repo.Contains(ctx, commit, ancestor)
}

// findStart is the commit to build on. When the result is to be pushed, that is the remote's.
func (e *engine) findStart(ctx context.Context) (string, error) {
	r, p, remote := e.r, e.p, e.p.Config.Remote
	named := r.From != "" || r.Onto != ""
	if r.From == "" {
		current, err := p.Repo.CurrentBranch(ctx)
		if err != nil {
			return "", err
		}
		if current == "" {
			return "", workspace.Refuse("no branch is checked out; name the one to start from with --from")
		}
		r.From = current
	}
	if status, err := p.Repo.Status(ctx); err == nil && !named && slices.ContainsFunc(status.Dirty, func(d git.Dirty) bool {
		return !strings.HasPrefix(d.Path, ".autobuild/")
	}) {
		e.warn("your uncommitted changes are left alone, and no session sees them")
	}
	local, err := p.Repo.Resolve("refs/heads/" + r.From)
	if err != nil {
		return "", err
	} else if r.NoPush && r.Onto == "" {
		if local == "" {
			return "", workspace.Refuse("the branch %s has no commit to start from", r.From)
		}
		return local, nil
	}
	branch, head := cmp.Or(r.Onto, r.From), e.remoteBranch()
	start, err := integrate.RemoteTip(ctx, p, branch)
	push := "type: git push " + text.Quote(remote) + " " + text.Quote(branch) + ", or pass --no-push"
	switch {
	case err != nil:
		return "", workspace.Refuse("cannot fetch %s from %s: %w", branch, remote, err)
	case start == "":
		return "", workspace.Refuse("%s is not on %s; %s", branch, remote, push)
	case r.Onto == "" && local != "":
		pushed, err := p.Repo.Contains(ctx, start, local)
		if err != nil {
			return "", err
		}
		if !pushed && !named {
			return "", workspace.Refuse("%s has commits that %s lacks, and a pull request would show them; %s",
				branch, remote, push)
		}
		if !pushed {
			e.warn(fmt.Sprintf("starting from %s/%s, which lacks some commits of your %[2]s", remote, branch))
		}
	}
	if r.Onto == "" {
		taken, err := integrate.RemoteTip(ctx, p, head)
		if err != nil {
			return "", workspace.Refuse("cannot tell whether %s has a branch %s: %w", remote, head, err)
		}
		if taken != "" {
			return "", workspace.Refuse("%s has a branch %s already; choose another id, or add to it with --onto", remote, head)
		}
	}
	if e.Forge == nil {
		return start, nil
	}
	pr, err := e.Forge.FindPR(ctx, head)
	switch _, passing := errors.AsType[*forge.TemporaryError](err); {
	case passing:
		e.warn(err.Error())
	case err != nil && !errors.Is(err, forge.ErrNotFound):
		return "", workspace.Refuse("%w", err)
	case err == nil && r.Onto == "":
		return "", workspace.Refuse("%s has had a pull request already, %s; choose another id", head, pr.URL)
	case err == nil && pr.State != forge.StateOpen:
		return "", workspace.Refuse("the pull request of %s is %s, so commits there would reach nobody", head, pr.State)
	case err != nil && r.Onto == r.From:
		return "", workspace.Refuse("%s has no pull request; name the branch to open one against with --from", r.Onto)
	}
	return start, nil
}

// remoteBranch is where the result is pushed.
func (e *engine) remoteBranch() string { return cmp.Or(e.r.Onto, ResultBranch(e.r.ID)) }
