package live

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/text"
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

func paint(colour ansi.Attr, s string) string {
	if colour == plain || s == "" {
		return s
	}
	return ansi.SGR(colour) + s + ansi.ResetStyle
}

// alert paints what must not be missed.
func alert(s string) string { return ansi.SGR(bold, yellow) + s + ansi.ResetStyle }

// cut shortens s to a width on the screen.
func cut(s string, width int) string { return ansi.Truncate(s, width, "…") }

// fit cuts or pads s to a width on the screen.
func fit(s string, width int) string {
	s = cut(s, width)
	return s + strings.Repeat(" ", max(0, width-ansi.StringWidth(s)))
}

// safe makes text from a person or an agent one harmless line.
func safe(s string) string { return text.Line(text.Head(s, 600)) }

// rule is a line across the screen.
func (m *model) rule() string { return paint(faint, strings.Repeat("─", m.width)) }

// spread puts two texts at the two ends of a line.
func (m *model) spread(left, right string) string {
	room := max(0, m.width-3-ansi.StringWidth(right))
	return " " + fit(left, room) + " " + right
}

// hint says what a key does.
type hint struct{ key, action string }

func drawHints(hints []hint) (line string) {
	for _, h := range hints {
		line += " " + paint(bold, h.key) + " " + paint(faint, h.action) + " "
	}
	return line
}

// segment is a part of a bar.
type segment struct {
	share  float64 // of 1
	colour ansi.Attr
}

// bar draws shares of a whole. Only the first is thick, so it reads without colour.
func bar(width int, segments ...segment) (line string) {
	drawn := 0
	sum := 0.0
	for i, s := range segments {
		stroke := "─"
		if i == 0 {
			stroke = "━"
		}
		sum += s.share
		end := min(width, int(sum*float64(width)+0.5))
		length := max(0, end-drawn)
		line += paint(s.colour, strings.Repeat(stroke, length))
		drawn += length
	}
	return line + paint(faint, strings.Repeat("─", width-drawn))
}
