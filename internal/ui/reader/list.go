package reader

import (
	"autobuild/internal/status/review"
	"autobuild/internal/ui/tui"
)

// sidebarWidth is that of the list beside the page. It is 0 unless the page keeps room for long lines of code.
func (m *model) sidebarWidth() int {
	const forPage, narrowest, widest = 110, 28, 44
	if m.width < forPage+narrowest || len(m.entries) == 1 {
		return 0
	}
	return min(m.width-forPage, widest)
}

func (m *model) addSidebar(body []string) {
	width := m.sidebarWidth()
	if width == 0 {
		return
	}
	list := make([]string, len(body))
	copy(list, m.drawList(m.at, width-2, len(body)))
	for i := range body {
		body[i] = tui.Fit(body[i], m.width-width) + tui.Paint(tui.Faint, "│") + list[i]
	}
}

// drawList has the entries around a chosen one. If it is wide enough, it has each one's stage and first reason.
func (m *model) drawList(chosen, width, height int) (rows []string) {
	const narrow, stageWidth = 60, 13
	idWidth := 0
	for _, e := range m.entries {
		idWidth = min(max(idWidth, len(e.ID)), width/5)
	}
	first := max(0, min(chosen-height/2, len(m.entries)-height))
	for i := first; i < min(first+height, len(m.entries)); i++ {
		e := m.entries[i]
		name, note := safe(e.Title), ""
		if width >= narrow {
			name = tui.Fit(safe(e.ID), idWidth) + "  " + tui.Fit(name, (width-idWidth-stageWidth-10)*9/20)
			note = "  " + tui.Fit(stageName(e.Item), stageWidth) + "  " + tui.Paint(tui.Faint, firstReason(e.Item))
		}
		cursor := " "
		if i == chosen {
			cursor, name = tui.Paint(tui.Cyan, "▌"), tui.Paint(tui.Bold, name)
		}
		rows = append(rows, tui.Cut(cursor+e.mark()+" "+name+note, width))
	}
	return rows
}

func (e *entry) mark() string {
	switch {
	case e.done == review.Revert:
		return tui.Paint(tui.Red, "✗")
	case e.done != "":
		return tui.Paint(tui.Green, "✓")
	case e.Grave():
		return tui.Paint(tui.Red, "!")
	case e.Stage == review.Waiting:
		return tui.Paint(tui.Yellow, "?")
	}
	return tui.Paint(tui.Faint, "·")
}

func firstReason(it *review.Item) string {
	switch {
	case it.Stage == review.Waiting:
		return safe(it.Reason)
	case len(it.Reasons) > 0:
		return safe(it.Reasons[0].Text)
	}
	return ""
}
