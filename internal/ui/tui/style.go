package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/text"
)

// These are the terminal's own colours, which suit both light and dark backgrounds.
const (
	Plain   = ansi.AttrReset
	Bold    = ansi.AttrBold
	Faint   = ansi.AttrFaint
	Red     = ansi.AttrRedForegroundColor
	Green   = ansi.AttrGreenForegroundColor
	Yellow  = ansi.AttrYellowForegroundColor
	Magenta = ansi.AttrMagentaForegroundColor
	Cyan    = ansi.AttrCyanForegroundColor
)

// Paint colours s.
func Paint(colour ansi.Attr, s string) string {
	if colour == Plain || s == "" {
		return s
	}
	return ansi.SGR(colour) + s + ansi.ResetStyle
}

// Alert paints what must not be missed.
func Alert(s string) string { return ansi.SGR(Bold, Yellow) + s + ansi.ResetStyle }

// Cut shortens s to a width on the screen.
func Cut(s string, width int) string { return ansi.Truncate(s, width, "…") }

// Fit cuts or pads s to a width on the screen.
func Fit(s string, width int) string {
	s = Cut(s, width)
	return s + strings.Repeat(" ", max(0, width-ansi.StringWidth(s)))
}

// Safe makes text from a person or an agent one harmless line.
func Safe(s string) string { return text.Line(text.Head(s, 600)) }

// Rule is a line across the screen.
func Rule(width int) string { return Paint(Faint, strings.Repeat("─", max(0, width))) }

// Spread puts two texts at the two ends of a line.
func Spread(width int, left, right string) string {
	room := max(0, width-3-ansi.StringWidth(right))
	return " " + Fit(left, room) + " " + right
}

// Hint says what a key does.
type Hint struct{ Key, Action string }

// Hints is a line of hints.
func Hints(hints []Hint) (line string) {
	for _, h := range hints {
		line += " " + Paint(Bold, h.Key) + " " + Paint(Faint, h.Action) + " "
	}
	return line
}
