package main

import (
	"strings"
	"testing"
)

func TestCloseOpensAPullRequest(t *testing.T) {
	h := onStandIn(t)
	h.Task("a", "write a.txt")
	h.Task("stacked", "write stacked.txt", "depends_on: [a]")
	h.pushBacklog()
	h.Run(0, "run")
	h.Task("b", "write b.txt")
	h.Task("c", "write c.txt", "depends_on: [a, b]")
	h.pushBacklog()

	h.has(h.Run(0, "close", "a", "b"), "once this is merged", "Its pull request is left open")
	h.Run(0, "close", "b", "a")
	h.Run(0, "run")
	h.Expect("a=held", "b=held", "c=waiting")
	h.counts(3, "a", "stacked")

	h.forge.Merge(h.forge.PRs()[2].Number, "squash")
	h.Run(0, "run")
	h.Expect("a=done", "b=done", "c=review")
	h.shows("c", "main", "c.txt")
	h.shows("stacked", "main", "stacked.txt")
	shown := h.Run(0, "show", "a")
	if strings.Contains(shown, "Receipt") || !strings.Contains(shown, "closed by hand") {
		t.Errorf("it passes as checked work:\n%s", shown)
	}
	h.has(h.Git("ls-remote", "origin"), "refs/heads/autobuild/a")
}

func TestCloseGetsADoPastATaskWhoseCheckIsWrong(t *testing.T) {
	d := hostedDoWorld(t)
	d.on("classify", replies(large("a")))
	d.on("area1", replies(planned(writes("a"), proposal("b", `report BLOCKED "the check is wrong"`))))
	d.Run(3, "do", "--id", "x", "Build it")
	d.has(d.Run(0, "close", "--run", "x", "x-t2"), "on autobuild-run/x")
	d.Run(0, "resume")
	d.has(d.forge.PRs()[0].Body, "- Add b (closed by hand, not checked)")
	d.changes("origin/autobuild-do/x", "a")
}
