package request

import (
	"cmp"
	"context"

	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/integrate/pr"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/request/plan"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// deliver pushes and proposes a validated result. Each step can be repeated.
func (e *engine) deliver(ctx context.Context, rows []status.Row, verdict *plan.Verdict) error {
	e.account = verdict.Summary
	if e.r.NoPush {
		if err := e.showResult(ctx); err != nil {
			return stop("%v; leave that branch, and rename it if it has commits of yours", err)
		}
		return nil
	}
	if err := e.push(ctx, rows); err != nil {
		return err
	}
	if e.Forge == nil {
		return nil
	}
	return e.openPR(ctx, rows, verdict)
}

// push adds the result to the remote's branch, and never drops a commit from it.
func (e *engine) push(ctx context.Context, rows []status.Row) error {
	r := e.r
	pushed, err := e.contains(ctx, r.Pushed, r.Head)
	if pushed || err != nil {
		return err
	}
	if !e.p.Supervisor(e.p.Config.BaseBranch).Held() { // a killed push may have left a lock
		if err := integrate.Recover(ctx, e.p); err != nil {
			return err
		}
	}
	tip, err := integrate.RemoteTip(ctx, e.p, e.remoteBranch())
	if err != nil {
		return stop("cannot reach %s: %v", e.p.Config.Remote, err)
	}
	pushedBeforeKill, err := e.contains(ctx, tip, r.Head)
	if err != nil {
		return err
	}
	commit := cmp.Or(r.Merged, r.Head)
	if !pushedBeforeKill {
		commit, err = e.pushOnto(ctx, tip, commit, rows)
		if err != nil {
			return err
		}
	}
	r.Pushed = commit
	return e.save()
}

// pushOnto pushes commit to the remote's branch, which is at tip, or a merge of the two. It returns what it pushed.
func (e *engine) pushOnto(ctx context.Context, tip, commit string, rows []status.Row) (string, error) {
	branch, remote := e.remoteBranch(), e.p.Config.Remote
	isAhead, err := e.contains(ctx, commit, tip)
	if err != nil {
		return "", err
	}
	keepsStart, err := e.contains(ctx, tip, e.r.Start)
	if err != nil {
		return "", err
	}
	exists, isOurOwn := tip != "", e.r.Onto == ""
	if !exists && !isOurOwn {
		return "", stop("%s has been deleted on %s", branch, remote)
	}
	if exists && isOurOwn && !isAhead {
		return "", stop("%s has a branch %s that this run did not push; rename or delete it", remote, branch)
	}
	if err := e.stillOpen(ctx); err != nil {
		return "", err
	}
	if exists && !keepsStart {
		return "", stop("%s, and no longer has the commit that this run started from; take the result from %s yourself",
			e.hasMoved(), ResultBranch(e.r.ID))
	}
	if exists && !isAhead {
		commit, err = e.catchUp(ctx, tip, rows)
		if err != nil {
			return "", err
		}
	}
	if err := integrate.PushBranch(ctx, e.p, branch, tip, commit); err != nil {
		return "", stop("cannot push %s to %s: %v", branch, remote, err)
	}
	crash.Point("result-pushed")
	return commit, nil
}

func (e *engine) hasMoved() string { return e.p.Config.Remote + "/" + e.r.Onto + " has moved" }

// stillOpen stops a result that would go onto the branch of a pull request that has ended.
func (e *engine) stillOpen(ctx context.Context) error {
	if e.r.Onto == "" {
		return nil
	}
	found, err := pr.Find(ctx, e.Forge, e.r.Onto)
	if err != nil {
		return stop("cannot tell whether the pull request of %s is still open: %v", e.r.Onto, err)
	}
	if found.Number != 0 && found.State != forge.StateOpen {
		return stop("%s was %s meanwhile, so commits there would reach nobody; the result is on %s",
			found.URL, found.State, ResultBranch(e.r.ID))
	}
	return nil
}

// catchUp merges the result with what others have pushed to the branch meanwhile, and checks that.
func (e *engine) catchUp(ctx context.Context, tip string, rows []status.Row) (string, error) {
	r, repo := e.r, e.p.Repo
	result := ResultBranch(r.ID)
	m, err := repo.Merge(ctx, tip, r.Head, r.Start)
	if err != nil {
		return "", err
	}
	if len(m.Conflicts) > 0 {
		return "", stop("%s, and conflicts with the result in %s; merge %s into it yourself",
			e.hasMoved(), text.List(m.Conflicts), result)
	}
	merge := git.Commit{Tree: m.Tree, Parents: []string{tip, r.Head}, Message: "Merge " + result + "\n"}
	merged, err := repo.Author(ctx).Commit(ctx, merge)
	if err != nil {
		return "", err
	}
	failure, err := e.check(ctx, merged, e.commands(rows))
	if err != nil {
		return "", err
	}
	if failure != nil {
		return "", stop("%s, and merged with the result, %s", e.hasMoved(), failure)
	}
	r.Merged = merged
	return merged, e.save()
}
