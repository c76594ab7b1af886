package main

import (
	"testing"

	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/giteatest"
)

func TestPullRequestsThroughGitea(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "integration: pr", "checks: ['true']")
	forge := giteatest.New(t)
	f.Env = append(f.Env, forge.Env(forgetest.Bot)...)
	f.Git("remote", "set-url", "origin", forge.RemoteURL())
	f.Task("a", "write a")
	f.Task("b", "test -e a && write b", "depends_on: [a]")
	f.Commit()
	f.Git("push", "--quiet", "origin", "main")
	f.Worker("w", "--repo", forge.RemoteURL())
	f.Run(0, "run")
	f.Expect("a=review", "b=review")
	prs := forge.PRs()
	left := f.Git("ls-remote", "origin", "refs/autobuild/*")
	if len(prs) != 2 || left != "" {
		t.Errorf("want two pull requests and no job, got %+v and %q", prs, left)
	}
}
