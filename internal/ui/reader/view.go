package reader

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog/store"
	"autobuild/internal/status/review"
	"autobuild/internal/text"
	"autobuild/internal/ui/tui"
)

// chrome is the lines around the body: a title and a rule, a rule and the keys.
const chrome = 4

func (m *model) View() tea.View {
	if m.width == 0 {
		return tui.Frame(nil, 0, 0)
	}
	header := m.drawHeader()
	footer, cursor := m.drawFooter()
	body := make([]string, max(0, m.height-len(header)-len(footer))) // a taller footer covers the end of the page
	switch m.mode {
	case listing:
		copy(body, m.drawList(m.cursor, m.width, len(body)))
	case helping:
		copy(body, helpLines()[m.cursor:])
	default:
		copy(body, m.page.visible())
		m.addSidebar(body)
	}
	view := tui.Frame(slices.Concat(header, body, footer), m.width, m.height)
	if cursor != nil {
		cursor.Y += len(header) + len(body)
		view.Cursor = cursor
	}
	return view
}

func (m *model) drawHeader() []string {
	switch m.mode {
	case listing:
		title := tui.Paint(tui.Bold, text.Count(len(m.entries), "task")) + ", with what needs you most first"
		return []string{" " + title, tui.Rule(m.width)}
	case helping:
		return []string{" " + tui.Paint(tui.Bold, "Keys"), tui.Rule(m.width)}
	}
	e := m.current()
	position := fmt.Sprintf("%d of %d", m.at+1, len(m.entries))
	title := tui.Paint(tui.Cyan, safe(e.ID)) + "  " + tui.Paint(tui.Bold, safe(e.Title))
	return []string{tui.Spread(m.width, title, position), ruleWith(m.width, m.page.fileAbove(), e.standing())}
}

// standing is an entry's stage and grade, and what has been done about it.
func (e *entry) standing() string {
	words := []string{stageName(e.Item)}
	switch e.Grade {
	case "":
	case store.Tested:
		words = append(words, tui.Paint(tui.Green, string(e.Grade)))
	case store.Unchecked:
		words = append(words, tui.Paint(tui.Yellow, string(e.Grade)))
	default:
		words = append(words, safe(string(e.Grade)))
	}
	if e.done != "" {
		words = append(words, tui.Paint(tui.Green, "✓ "+strings.ToLower(verbOf(e.done).past)))
	} else if e.Read {
		words = append(words, "read before")
	}
	return strings.Join(words, tui.Paint(tui.Faint, " · "))
}

func stageName(it *review.Item) string {
	switch it.Stage {
	case review.Waiting:
		return tui.Paint(tui.Yellow, "waits for you")
	case review.InReview:
		return tui.Paint(tui.Cyan, "in review")
	case review.Landed:
		return "landed"
	}
	return string(it.State)
}

// ruleWith is a line across the screen with words, if any, near each end. Those on the left may be cut.
func ruleWith(width int, left, right string) string {
	if right != "" {
		right = " " + right + " "
	}
	room := width - 2 - ansi.StringWidth(right)
	if left != "" {
		left = " " + tui.Cut(left, max(0, room-2)) + " "
	}
	return tui.Rule(1) + left + tui.Rule(room-ansi.StringWidth(left)) + right + tui.Rule(1)
}
