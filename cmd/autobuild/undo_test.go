package main

import (
	"testing"

	"autobuild/internal/testkit/world"
)

func TestPullsOfRevertsAreStacked(t *testing.T) {
	h := onStandIn(t)
	h.Task("lib", "write page one")
	h.Task("user", "write page two", "depends_on: lib")
	h.pushBacklog()
	h.Run(0, "run")
	for _, id := range []string{"lib", "user"} {
		h.forge.Merge(h.pr(id).Number, "squash")
		h.Run(0, "reap")
	}
	h.killedAt("review-recorded", func() *world.Command { return h.Start("undo", "--with-dependents", "lib") })
	h.has(h.Run(0, "reap"), "0 tasks landed")

	// One that is turned down does not come back as part of the next.
	h.forge.Close(h.pr("user").Number)
	h.has(h.Run(0, "reap"), "autobuild undo user", "needs the revert of user, which was turned down")
	h.branches() // so the other pull request is closed too
	h.Run(0, "undo", "--with-dependents", "lib")
	h.shows("user", "main", "page")
	h.shows("lib", "autobuild/user", "page")

	h.forge.Merge(h.pr("user").Number, "squash")
	h.Run(0, "reap")
	h.shows("lib", "main", "page")
	h.forge.Merge(h.pr("lib").Number, "squash")
	h.Run(0, "reap")
	h.Expect("lib=held", "user=held")
	h.counts(6, "lib", "user")
	h.branches()
}

func TestPullsRevertASquashInAFreshClone(t *testing.T) {
	h := onStandIn(t)
	h.Task("a", "write a")
	h.pushBacklog()
	h.Run(0, "run")
	h.forge.Merge(h.pr("a").Number, "squash") // which leaves its branch
	h.cloneAfresh()
	h.Run(0, "undo", "a")
	h.shows("a", "main", "a")
}

func TestPullsRevertReplacesAnAmendment(t *testing.T) {
	h := onStandIn(t)
	h.Task("a", "write a$N")
	h.pushBacklog()
	h.Run(0, "run")
	h.forge.Merge(h.pr("a").Number, "squash")
	h.Run(0, "reap")
	h.Run(0, "amend", "a", "Say more")
	h.Run(0, "run")
	h.shows("a", "main", "a2")

	h.Run(0, "undo", "a")
	h.shows("a", "main", "a1")
	h.has(h.pr("a").Title, `Revert "Do a"`)
}
