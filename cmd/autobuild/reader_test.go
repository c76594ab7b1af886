package main

import (
	"regexp"
	"strings"
	"testing"

	"autobuild/internal/testkit/world"
)

// awaitKeys waits until review takes keys, which it shows by drawing them in bold.
func (term terminal) awaitKeys() {
	term.t.Helper()
	boldKey := regexp.MustCompile(`\x1b\[(\d+;)*1m(\x1b\[\d+m)*[sy]\x1b.*\n*$`)
	term.w.Await("the keys", func() bool { return boldKey.MatchString(term.tmux("capture-pane", "-pe")) })
}

// on presses keys once review shows something, and takes keys.
func (term terminal) on(pattern string, keys ...string) {
	term.t.Helper()
	term.shows(pattern)
	term.awaitKeys()
	term.press(keys...)
}

func TestReviewInATerminal(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Task("accepted", `printf 'shown = "\033]2;pwned\007"\n' >accepted.py`)
	w.Task("amended", "write amended")
	w.Task("answered", `report NEEDS_HUMAN "Which colour?"`)
	w.Task("approved", `write approved; commit; report BLOCKED "not sure"`)
	w.Task("retried", `report BLOCKED "no network"`)
	w.Task("reverted", "write reverted")
	w.Task("reverted-too", "write reverted-too", "depends_on: [reverted]")
	w.Task("skipped", "write skipped")
	w.Commit()
	w.Run(3, "run")
	const named = "accepted amended answered approved retried reverted skipped"
	var order struct{ Items []struct{ ID string } }
	w.JSON(&order, append([]string{"review"}, strings.Fields(named)...)...)

	term := openTerminal(t, w, "review", "read go; autobuild review "+named)
	term.press("Enter", "aaa") // typed ahead, so it must accept nothing
	for _, item := range order.Items {
		heading := `^ ` + item.ID + `  Do .* of 7`
		switch item.ID {
		case "accepted":
			term.shows(heading, `1 \+ shown = "␛\]2;pwned␇"`)
			term.on(heading, "a")
		case "amended":
			term.on(heading, "m", "in greenx", "BSpace")
			term.tmux("set-buffer", ",\nbitte schön", ";", "paste-buffer", "-p")
			term.shows(`> in green, bitte schön`)
			term.press("Enter")
		case "answered":
			term.shows(`Agent asks │ Which colour\?`)
			term.on(heading, "w", "blue", "Enter")
		case "approved":
			term.on(heading, "o")
		case "retried":
			term.on(heading, "r")
		case "reverted":
			term.on(heading, "u")
			term.on(`Built on it, and landed: reverted-too`, "d")
		case "skipped":
			term.on(heading, "s")
		}
	}
	term.shows(`exit 0, restored`)
	all := term.tmux("capture-pane", "-pJ", "-S", "-")
	for _, want := range []string{"Accepted 1 task: accepted", "1 task left to read", "Next: autobuild run"} {
		if !strings.Contains(all, want) {
			t.Errorf("no %q in:\n%s", want, all)
		}
	}
	w.Expect("accepted=done", "answered=todo", "approved=queued", "retried=todo", "reverted=held", "reverted-too=held")
	if shown := w.Run(0, "show", "amended") + w.Run(0, "show", "answered"); !strings.Contains(shown, "bitte schön") ||
		!strings.Contains(shown, "The answer: blue") {
		t.Errorf("a sentence is lost:\n%s", shown)
	}

	again := openTerminal(t, w, "again", "NO_COLOR=1 autobuild review")
	again.shows(`1 of \d`)
	again.awaitKeys()
	if regexp.MustCompile(`\x1b\[(\d+;)*3[1-6]m`).MatchString(again.tmux("capture-pane", "-pe")) {
		t.Error("there is colour under NO_COLOR")
	}
	again.press("l")
	again.shows(`what needs you most`, `skipped .* landed`)
	if list := again.tmux("capture-pane", "-p"); strings.Contains(list, "accepted") {
		t.Errorf("what was accepted is back:\n%s", list)
	}
	again.press("C-c")
	again.shows(`exit 0, restored`)
}
