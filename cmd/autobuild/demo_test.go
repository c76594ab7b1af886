package main

import (
	"testing"

	"autobuild/internal/testkit/world"
)

func TestDemoEndsInAReviewOnATerminal(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Script("go", "#!/bin/sh\nexit 1\n") // so it is the shell example
	term := openTerminal(t, w, "demo", "autobuild demo ../demo")
	term.shows(`task-005`, `lib/format.sh: is outside`, `assumed`)
	term.press("q")
	term.shows(`6 tasks left to read`, `exit 0, restored`)
}
