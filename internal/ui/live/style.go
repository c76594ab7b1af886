package live

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/text"
)

func paint(colour, s string) string {
	if colour == "" || s == "" {
		return s
	}
	return "\x1b[" + colour + "m" + s + reset
}

func cut(s string, width int) string { return ansi.Truncate(s, width, "…") }

func fit(s string, width int) string {
	s = cut(s, width)
	return s + strings.Repeat(" ", max(0, width-ansi.StringWidth(s)))
}

func safe(s string) string { return text.Line(text.Head(s, 600)) }

func (m *model) rule() string { return paint(faint, strings.Repeat("─", m.width)) }

// spread puts two texts at the two ends of a line.
func (m *model) spread(left, right string) string {
	return " " + fit(left, max(0, m.width-3-ansi.StringWidth(right))) + " " + right
}

// keys lists pairs of a key and what it does.
func keys(pairs ...string) (line string) {
	for pair := range slices.Chunk(pairs, 2) {
		line += " " + paint(bold, pair[0]) + " " + paint(faint, pair[1]) + " "
	}
	return line
}

type part struct {
	share  float64
	colour string
}

// bar draws shares of a whole. Only the first is thick, so it reads without colour.
func bar(width int, parts ...part) (s string) {
	drawn, sum := 0, 0.0
	for i, p := range parts {
		sum += p.share
		stroke := map[bool]string{true: "━", false: "─"}[i == 0]
		n := min(width, int(sum*float64(width)+0.5)) - drawn
		s, drawn = s+paint(p.colour, strings.Repeat(stroke, max(0, n))), drawn+max(0, n)
	}
	return s + paint(faint, strings.Repeat("─", width-drawn))
}
