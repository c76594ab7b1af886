package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
)

// openBranch finds the forge and, for a new request, its start, where it makes the run branch.
func (e *engine) openBranch(ctx context.Context) error {
	if err := e.openRemote(ctx); err != nil {
		return err
	}
	tip, err := e.p.Repo.Resolve(e.p.LocalRef())
	switch {
	case err != nil:
		return err
	case e.r.isNew():
		return e.createBranch(ctx, tip)
	case tip == "":
		return workspace.Refuse("the branch %s is gone; "+
			"put it back from git's reflog, or start again with: autobuild do", RunBranch(e.r.ID))
	}
	return nil
}

// openRemote finds out how far the result can go: to a pull request, to the remote, or only to a local branch.
func (e *engine) openRemote(ctx context.Context) error {
	r, remote := e.r, e.p.Config.Remote
	url, err := e.p.Repo.RemoteURL(ctx, remote)
	if err != nil {
		return err
	}
	if url == "" && r.Onto != "" {
		return workspace.Refuse("there is no remote %q to have the branch %s", remote, r.Onto)
	}
	if url == "" && !r.NoPush && r.isNew() {
		e.warn(fmt.Sprintf("there is no remote %q for a pull request, so the result is left on a branch", remote))
		r.NoPush, r.NoRemote = true, true
	}
	if r.NoPush || e.Forge != nil {
		return nil
	}
	return e.openForge(ctx, url)
}

// openForge leaves e.Forge nil if the remote is a plain git server.
func (e *engine) openForge(ctx context.Context, url string) error {
	c := e.p.Config
	opened, err := hosts.Open(ctx, forge.Options{RemoteURL: url, Kind: c.Forge, MaxRetries: c.IntegrationMaxRetries})
	switch {
	case errors.Is(err, forge.ErrUnknownHost):
		e.warn("the remote is no known forge, so the result is pushed and no pull request is opened; " +
			"if it is one, set forge: github or forge: gitea")
	case err != nil:
		return workspace.Refuse("%w; or pass --no-push", err)
	default:
		e.Forge = opened
	}
	return nil
}

// createBranch makes the run branch of a new request. tip is that of a branch with its name, or "".
func (e *engine) createBranch(ctx context.Context, tip string) error {
	start, err := e.findStart(ctx)
	if err != nil {
		return err
	}
	e.r.Start = start
	if err := e.checkBranchFolders(); err != nil {
		return err
	}
	if err := e.checkBranchesUnused(ctx, tip); err != nil {
		return err
	}
	if err := e.p.Repo.UpdateRefs(git.Update{Ref: e.p.LocalRef(), Old: tip, New: start}); err != nil {
		return workspace.Refuse("cannot make the branch %s: %w", RunBranch(e.r.ID), err)
	}
	return nil
}

// checkBranchFolders refuses a new request if a branch has the name of a folder that its branches go in.
func (e *engine) checkBranchFolders() error {
	id := e.r.ID
	for _, folder := range []string{path.Dir(RunBranch(id)), path.Dir(ResultBranch(id))} {
		clash, err := e.p.Repo.Resolve("refs/heads/" + folder)
		if err != nil {
			return err
		}
		if clash != "" {
			return workspace.Refuse("a branch named %s keeps git from making %[1]s/%s; "+
				"type: git branch -m %[1]s %[1]s-old", folder, id)
		}
	}
	return nil
}

// checkBranchesUnused refuses a new request that has a result branch already, or a run branch with commits of its own.
func (e *engine) checkBranchesUnused(ctx context.Context, runTip string) error {
	id, start := e.r.ID, e.r.Start
	resultTip, err := e.p.Repo.Resolve("refs/heads/" + ResultBranch(id))
	if err != nil {
		return err
	}
	unused, err := e.contains(ctx, start, cmp.Or(runTip, start))
	if err != nil {
		return err
	}
	if resultTip != "" || !unused {
		return workspace.Refuse("the branch %s or %s exists already; choose another id",
			RunBranch(id), ResultBranch(id))
	}
	return nil
}

// remoteBranch is where the result is pushed.
func (e *engine) remoteBranch() string { return cmp.Or(e.r.Onto, ResultBranch(e.r.ID)) }
