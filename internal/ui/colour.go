package ui

import (
	"os"

	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog"
)

// These are the terminal's own colours, which suit both light and dark backgrounds.
const (
	plain  = ansi.AttrReset
	bold   = ansi.AttrBold
	faint  = ansi.AttrFaint
	red    = ansi.AttrRedForegroundColor
	green  = ansi.AttrGreenForegroundColor
	yellow = ansi.AttrYellowForegroundColor
	cyan   = ansi.AttrCyanForegroundColor
)

// palette says whether a stream takes colour.
type palette bool

func paletteFor(f *os.File) palette {
	return palette(os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && IsTerminal(f))
}

func (p palette) paint(colour ansi.Attr, s string) string {
	if !p || colour == plain || s == "" {
		return s
	}
	return ansi.SGR(colour) + s + ansi.ResetStyle
}

// paint colours a part of a result.
func (u *UI) paint(colour ansi.Attr, s string) string { return u.outColour.paint(colour, s) }

func stateColour(s backlog.State) ansi.Attr {
	switch s {
	case backlog.StateDone:
		return green
	case backlog.StateNeedsHuman:
		return yellow
	case backlog.StateInProgress, backlog.StateQueued, backlog.StateReview:
		return cyan
	case backlog.StateTodo:
		return plain
	}
	if s.Failed() {
		return red
	}
	return faint
}
