package main

import "testing"

const assumesUTC = `fields='"assumptions":["Dates are UTC"]'`

func TestPullsThatAreHeldOpenAndWait(t *testing.T) {
	h := onStandIn(t, "pr_auto_merge: true", "pr_grace_seconds: 0", "hold_for_review: [assumptions, unmet]")
	h.Task("held", "write held; summary='The export is a stub'; "+assumesUTC)
	h.Task("other", "write other")
	h.pushBacklog()
	h.has(h.Run(0, "run"), "is held for review (unmet, assumptions)")
	h.Expect("held=review", "other=done")
	h.has(h.pr("held").Body, "**Assumed, the agent says:** `Dates are UTC`")

	h.cloneAfresh()
	h.has(h.Run(0, "run"), "is held for review (unmet, assumptions)")

	h.Task("later", "write later") // so that the approved work must be built again
	h.Git("pull", "--quiet", "origin", "main")
	h.pushBacklog()
	h.Run(0, "approve", "held")
	h.Run(0, "run")
	h.Expect("held=done")
	h.counts(3, "held", "later", "other")
}

func TestDoWaitsForWorkThatIsUnmetOrHeld(t *testing.T) {
	d := newDoWorld(t, "hold_for_review: [assumptions]", "max_repairs: 0")
	d.on("classify", replies(small(proposal("a", `write a; fields='"unmet":"PDF","assumptions":"UTC"'`))))
	d.has(d.Run(3, "do", "--id", "x", "Export"), "is not met: PDF")
	d.Run(0, "approve", "--run", "x", "x-t1")
	d.has(d.Run(3, "resume", "x"), "held for review (assumptions)")
	d.Run(0, "approve", "--run", "x", "x-t1")
	d.Run(0, "resume", "x")
}

func TestWatchHoldsNothingAndProposesNothingUnmet(t *testing.T) {
	w := newWatched(t)
	w.Config("hold_for_review: [assumptions]", "max_repairs: 0")
	w.push("main")
	w.once()
	unmet := w.forge.OpenIssue(user, "Export", `$ write export; fields='"unmet":["No PDF"]'`)
	w.forge.OpenIssue(user, "Greet", "$ write hello; "+assumesUTC)
	w.once()
	w.said(unmet, "is not met: No PDF")
	w.has(w.proposed("hello").Body, "Dates are UTC")
}
