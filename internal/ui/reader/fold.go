package reader

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/syntax"
	"autobuild/internal/text"
	"autobuild/internal/ui"
	"autobuild/internal/ui/tui"
)

const (
	labelWidth  = 11
	widestProse = 120
)

// drawAbout draws what is said about the item. It is folded so that the first screen also has the start of the diff.
func (p *page) drawAbout(width int) []string {
	width = min(width, widestProse)
	all := sections(p.item, p.unfolded, p.unfolded || p.hasRoom())
	wrapped := make([][]string, len(all))
	for i, s := range all {
		wrapped[i] = s.wrap(width)
	}
	forDiff := min(len(p.lines)-1, p.look.height/3)
	room := p.look.height - forDiff
	switch {
	case p.unfolded:
		room = tui.All
	case p.hasRoom():
		room -= len(slices.CompactFunc(slices.Clone(all), func(a, b section) bool { return a.group == b.group }))
	}
	shares := shareRows(all, wrapped, room)
	p.folded = p.folded || p.item.Receipt != nil && !p.hasRoom()
	var rows []string
	for i, s := range all {
		rows = append(rows, s.draw(wrapped[i], shares[i], width)...)
		p.folded = p.folded || shares[i] < len(wrapped[i])
		endsGroup := i+1 == len(all) || all[i+1].group != s.group
		if endsGroup && p.hasRoom() {
			rows = append(rows, "")
		}
	}
	if len(rows) == 0 {
		return []string{""}
	}
	return rows
}

// shareRows gives each section a row, and deals out the rest of the room, to the most urgent first.
func shareRows(all []section, wrapped [][]string, room int) []int {
	shares := make([]int, len(all))
	for i, s := range all {
		shares[i] = 1
		if s.urgency == always {
			shares[i] = len(wrapped[i])
		}
		room -= shares[i]
	}
	for _, u := range []urgency{first, second, last} {
		for dealt := true; dealt; {
			dealt = false
			for i, s := range all {
				if room > 0 && s.urgency == u && shares[i] < len(wrapped[i]) {
					shares[i]++
					room--
					dealt = true
				}
			}
		}
	}
	return shares
}

func (s section) indent() int {
	if s.label == "" {
		return 1
	}
	return 1 + labelWidth
}

// wrap makes a section's text safe, and gives its rows without the label.
func (s section) wrap(width int) (rows []string) {
	width -= s.indent() + ansi.StringWidth(s.bullet) + 1
	for _, paragraph := range s.paragraphs {
		bullet := s.drawBullet()
		for line := range strings.SplitSeq(strings.Trim(text.Plain(text.Redact(paragraph)), "\n"), "\n") {
			for _, row := range ui.WrapWords(syntax.Visible(expandTabs(line, 0)), width) {
				rows = append(rows, bullet+tui.Paint(s.colour, row))
				if s.bullet != quote {
					bullet = strings.Repeat(" ", ansi.StringWidth(s.bullet))
				}
			}
		}
	}
	return rows
}

func (s section) drawBullet() string {
	if s.label == "" {
		return tui.Paint(s.colour, tui.Paint(tui.Bold, s.bullet))
	}
	return tui.Paint(tui.Faint, s.bullet)
}

// draw has so many of a section's rows, and says how many it leaves out.
func (s section) draw(wrapped []string, share, width int) []string {
	rows, edge := slices.Clone(wrapped[:share]), share-1
	if s.fromEnd {
		rows, edge = slices.Clone(wrapped[len(wrapped)-share:]), 0
	}
	if hidden := len(wrapped) - share; hidden > 0 {
		more := fmt.Sprintf(" [+%d]", hidden)
		rows[edge] = tui.Cut(rows[edge], max(0, width-s.indent()-len(more))) + tui.Paint(tui.Cyan, more)
	}
	lead := " " + tui.Paint(tui.Faint, tui.Fit(s.label, s.indent()-1))
	for i := range rows {
		rows[i] = lead + rows[i]
		lead = strings.Repeat(" ", s.indent())
	}
	return rows
}
