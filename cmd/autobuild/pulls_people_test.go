package main

import (
	"strings"
	"testing"

	"autobuild/internal/testkit/world"
)

func TestPullsClosedAndDeletedAreNotPaidForAgain(t *testing.T) {
	onBothForges(t, func(h *hosted) {
		h.Task("a", "write a")
		h.pushBacklog()
		h.Run(0, "run")
		h.forge.Close(h.pr("a").Number)
		h.Git("push", "--quiet", "origin", ":autobuild/a")
		h.has(h.Run(3, "reap"), "its branch was deleted", "autobuild approve a")

		h.cloneAfresh()
		h.has(h.Run(3, "run"), "closed without being merged")
		h.counts(1, "a")
		h.Run(0, "approve", "a")
		h.Run(0, "run")
		h.shows("a", "main", "a")
		h.counts(2, "a")
	})
}

func TestPullsMergedIntoTheirParentAreNotDone(t *testing.T) {
	h := onStandIn(t)
	h.Task("a", "write a")
	h.Task("b", "write b", "depends_on: [a]")
	h.pushBacklog()
	h.Run(0, "run")
	h.forge.Merge(h.pr("b").Number, "squash")
	h.has(h.Run(3, "run"), "merged into autobuild/a, not main")
	h.shows("a", "main", "a", "b")
	h.forge.Merge(h.pr("a").Number, "squash")
	h.cloneAfresh()
	h.has(h.Run(3, "run"), "set status: done in tasks/b.md")
	h.Expect("a=done", "b=blocked")
	h.counts(2, "a", "b")
}

func TestPullsLeaveOtherWorkOnTheirBranchAlone(t *testing.T) {
	h := onStandIn(t)
	h.Task("foreign", "write ours")
	h.Task("reused", "write old", "created_date: 2026-01-01")
	h.pushBacklog()
	h.Git("push", "--quiet", "origin", "main:refs/heads/autobuild/foreign")
	theirs := h.person("autobuild/foreign", func(w *world.World) { w.Write("theirs", "1") })
	h.has(h.Run(3, "run"), "autobuild/foreign that holds other work")
	if tip := h.Git("ls-remote", "origin", "autobuild/foreign"); !strings.HasPrefix(tip, theirs) {
		t.Errorf("the branch has moved to %s", tip)
	}

	// The id goes to another task while its pull request is open.
	old := h.pr("reused").HeadSHA
	h.Task("reused", "test ! -e old && write new", "created_date: 2026-02-02")
	h.pushBacklog()
	h.has(h.Run(3, "run", "reused"), "autobuild/reused that holds other work")
	h.cloneAfresh()
	h.has(h.Run(3, "run", "reused"), "autobuild/reused that holds other work")
	if head := h.pr("reused").HeadSHA; head != old {
		t.Errorf("the earlier task's pull request has moved to %s", head)
	}
	h.Git("push", "--quiet", "origin", ":autobuild/reused")
	h.Run(0, "approve", "reused")
	h.Run(0, "run", "reused")
	h.shows("reused", "main", "new")
}

func TestPullsAreNotRepairedForARedBase(t *testing.T) {
	h := onStandIn(t)
	h.Task("a", "write a")
	h.Task("b", "write b", "depends_on: [a]")
	h.pushBacklog()
	h.Run(0, "run")
	for _, commit := range []string{h.Git("rev-parse", "main"), h.pr("a").HeadSHA, h.pr("b").HeadSHA} {
		h.forge.SetStatus(commit, "ci", "failure", "")
	}
	h.Run(0, "reap")
	h.has(h.Run(0, "report"), h.Tasks()["a"].PRURL+" fails only checks that the forge also fails without it")
	h.has(h.Run(0, "run", "--set", "pr_auto_merge=true"), "also fails without it")
	fixed := h.person("main", func(w *world.World) { w.Write("fixed", "1") })
	h.Run(0, "run")
	h.Git("merge-base", "--is-ancestor", fixed, h.pr("b").HeadSHA)
	h.counts(2, "a", "b")

	// A check that fails only with the work is still its own.
	h.forge.SetStatus(h.pr("a").HeadSHA, "ci", "pending", "")
	h.forge.SetStatus(h.pr("b").HeadSHA, "ci", "failure", "")
	h.Run(0, "reap")
	h.Expect("b=review")
	h.forge.SetStatus(h.pr("a").HeadSHA, "ci", "success", "")
	h.Run(0, "run")
	h.counts(2, "a", "b", "b")

	h.Run(0, "retry", "b", "--note", "Name it better.")
	h.Run(0, "run")
	h.counts(2, "a", "b", "b", "b")
	h.has(h.Git("show", h.pr("b").HeadSHA+":b"), "b session 3")
}

func TestPullsOfThePythonProgramAreTakenOver(t *testing.T) {
	h := onStandIn(t, "merge_style: squash")
	ids := []string{"added-to", "closed"}
	for _, id := range ids {
		h.Task(id, "write again", "status: todo")
	}
	h.Write(".gitignore", ".autobuild/\n")
	h.pushBacklog()
	for _, id := range ids {
		h.Git("switch", "--quiet", "--create", "autobuild/"+id, "main")
		h.Write(id, "work")
		h.Commit()
		h.Git("push", "--quiet", "origin", "HEAD")
		h.openPR(id)
	}
	h.Git("switch", "--quiet", "main")
	for _, id := range ids {
		h.Task(id, "write again", "status: done")
	}
	h.Write(".autobuild/run.lock", "")
	h.forge.Close(h.pr("closed").Number)
	theirs := h.person("autobuild/added-to", func(w *world.World) { w.Write("theirs", "1") })
	h.Git("fetch", "--quiet")

	h.has(h.Run(2, "run"), "autobuild init")
	h.Run(0, "init")
	h.pushBacklog()
	h.Run(3, "run")
	h.Expect("added-to=review", "closed=blocked")
	h.shows("added-to", "main", "added-to", "theirs")
	h.Git("merge-base", "--is-ancestor", theirs, h.pr("added-to").HeadSHA)
	h.counts(2)
}

func TestPullsWaitForConsentToChangedTests(t *testing.T) {
	h := onStandIn(t)
	h.Config("integration: pr", "checks: [sh tests/run.sh]", "max_repairs: 0")
	h.Write("price", "old\n")
	h.Write("tests/run.sh", "grep old price\n")
	h.Task("a", `write price new; write tests/run.sh "grep new price"`)
	h.pushBacklog()
	h.has(h.Run(3, "run"), "autobuild approve a")
	h.counts(0, "a")
	h.Run(0, "approve", "a")
	h.Run(0, "reap")
	h.has(h.pr("a").Body, "tested", "fails with base's tests")
}
