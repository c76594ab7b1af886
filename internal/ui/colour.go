package ui

import (
	"os"

	"golang.org/x/term"

	"autobuild/backlog"
)

// palette says whether a stream takes colour.
type palette bool

func paletteFor(f *os.File) palette {
	return palette(os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(f.Fd())))
}

func (p palette) paint(colour, s string) string {
	if !p || colour == "" || s == "" {
		return s
	}
	return "\x1b[" + colour + "m" + s + "\x1b[0m"
}

func stateColour(s backlog.State) string {
	switch {
	case s == backlog.StateDone:
		return green
	case s == backlog.StateNeedsHuman:
		return yellow
	case s.Failed():
		return red
	case s == backlog.StateInProgress || s == backlog.StateQueued || s == backlog.StateReview:
		return cyan
	case s == backlog.StateTodo:
		return ""
	}
	return faint
}
