package main

import (
	"testing"

	"autobuild/internal/testkit/world"
)

// landStack merges the pull requests of lib and of user, which is built on it.
func (h *hosted) landStack(userFile string) {
	h.Task("lib", "write page one")
	h.Task("user", "write "+userFile+" two", "depends_on: lib")
	h.pushBacklog()
	h.Run(0, "run")
	for _, id := range []string{"lib", "user"} {
		h.forge.Merge(h.pr(id).Number, "squash")
		h.Run(0, "reap")
	}
}

func TestPullsOfRevertsAreStacked(t *testing.T) {
	h := onStandIn(t)
	h.landStack("page")
	h.killedAt("review-recorded", func() *world.Command { return h.Start("undo", "--with-dependents", "lib") })
	h.Run(0, "reap")
	h.shows("user", "main", "page")
	h.shows("lib", "autobuild/user", "page")

	h.forge.Merge(h.pr("user").Number, "squash")
	h.Run(0, "reap")
	h.shows("lib", "main", "page")
	h.forge.Merge(h.pr("lib").Number, "squash")
	h.Run(0, "reap")
	h.Expect("lib=held", "user=held")
	h.counts(4, "lib", "user")
	h.branches()
}

func TestPullsRevertDependentsLater(t *testing.T) {
	h := onStandIn(t)
	h.landStack("user")
	h.Run(0, "undo", "lib")
	h.forge.Merge(h.pr("lib").Number, "squash")
	h.cloneAfresh()
	h.has(h.Run(0, "undo", "--with-dependents", "lib"), "The revert of user waits for review")
	h.shows("user", "main", "user")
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
