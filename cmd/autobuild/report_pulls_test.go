package main

import (
	"testing"

	"autobuild/internal/testkit/forgetest"
)

func TestReportTellsWhatIsWrongWithAPullRequest(t *testing.T) {
	h := onStandIn(t)
	h.Task("red", "write red")
	h.Task("vetoed", "write vetoed")
	h.pushBacklog()
	h.Run(0, "run")
	h.forge.SetStatus(h.pr("red").HeadSHA, "lint", "failure", "line too long")
	h.forge.Review(forgetest.Writer, h.pr("vetoed").Number, askForChanges)
	h.Run(3, "reap")
	tasks := h.Tasks()
	for _, format := range []string{"text", "markdown"} {
		inOrder(t, h.Run(0, "report", "--format", format), "Not finished",
			"fails lint on the forge", tasks["red"].PRURL, "a review asks for changes", tasks["vetoed"].PRURL)
	}

	// The repair is pushed, and the reviewer's request stands until they approve.
	h.Run(0, "run")
	inOrder(t, h.Run(0, "report"), "In review", tasks["vetoed"].PRURL+" waits for the reviewer who asked for changes")
	h.forge.Review(forgetest.Writer, h.pr("vetoed").Number, forgetest.Review{Verdict: forgetest.Approve, Body: "Good."})
	h.Run(0, "reap")
	if reason := h.Tasks()["vetoed"].Reason; reason != "" {
		t.Errorf("it still says %q", reason)
	}
}
