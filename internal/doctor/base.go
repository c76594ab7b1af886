package doctor

import (
	"cmp"
	"context"

	"autobuild/integrate"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/scaffold"
)

// baseBranch checks that the base branch exists where a run reads it, and that tasks can have branches.
func (e *exam) baseBranch(ctx context.Context) {
	c := e.p.Config
	local, localErr := e.p.Repo.Resolve(e.p.LocalRef())
	head, headErr := e.p.Repo.Resolve("HEAD")
	clash, clashErr := e.p.Repo.Resolve("refs/heads/autobuild")
	if e.failed(cmp.Or(localErr, headErr, clashErr)) {
		return
	}
	if clash != "" {
		e.fail("a branch named autobuild keeps git from making the tasks' branches, autobuild/ID").
			suggest("type: git branch -m autobuild autobuild-setup")
	}
	switch {
	case c.Push && e.p.RemoteURL == "":
		e.fail("push is on, but there is no remote %q", c.Remote).
			suggest("add it with git remote add, or set push: false")
	case e.base.Base != "":
		if c.Push {
			e.failed(integrate.Unpushed(ctx, e.p))
		}
		e.otherwisePass("%s is at %s", c.BaseBranch, git.Short(e.base.Base))
	case local != "":
		e.fail("%s is not on %s", c.BaseBranch, c.Remote).
			suggest("type: git push " + text.Quote(c.Remote) + " " + text.Quote(c.BaseBranch))
	case head == "":
		e.fail("the repository has no commit yet").
			suggest(`type: git add -A && git commit -m "Add the backlog"`)
	default:
		likely, err := scaffold.DetectBase(ctx, e.p.Repo)
		if e.failed(err) {
			return
		}
		e.fail("there is no branch %s", c.BaseBranch).
			suggest("create it, or set base_branch: " + likely + " in .autobuild/config.yml")
	}
}
