package reader

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"autobuild/internal/status/review"
	"autobuild/internal/ui/tui"
)

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.String()
	switch {
	case key == "ctrl+c":
		return tea.Quit
	case key == "ctrl+z":
		return tea.Suspend
	case !m.guard.admits(msg):
		if m.notice == "" {
			m.notice = tui.Paint(tui.Faint, "What was typed ahead did nothing.")
		}
		return nil
	}
	m.notice = ""
	switch m.mode {
	case typing:
		return m.pressInField(msg)
	case confirming:
		return m.pressToConfirm(key)
	case listing:
		m.pressOnList(key)
	case helping:
		m.pressOnHelp(key)
	case reading:
		return m.pressOnItem(key)
	}
	return nil
}

func (m *model) pressOnItem(key string) tea.Cmd {
	if i := slices.IndexFunc(verbs, func(v verb) bool { return v.key == key }); i >= 0 {
		return m.begin(verbs[i].action)
	}
	switch key {
	case "q":
		return tea.Quit
	case "s":
		m.current().skipped = true
		return m.moveOn()
	case "b", "left":
		m.show(max(0, m.at-1))
	case "right":
		m.show(min(m.at+1, len(m.entries)-1))
	case "n", "tab":
		m.page.nextFile()
	case "p", "shift+tab":
		m.page.previousFile()
	case "e":
		m.page = &page{item: m.page.item, unfolded: !m.page.unfolded}
	case "l":
		m.mode, m.cursor = listing, m.at
	case "?":
		m.mode, m.cursor = helping, 0
	default:
		m.page.scroll(m.distance(key))
	}
	return nil
}

// distance leaves a line of one page on the next.
func (m *model) distance(key string) int { return tui.Distance(key, m.height-chrome-1) }

func (m *model) pressOnList(key string) {
	switch key {
	case "enter":
		m.show(m.cursor)
	case "esc", "q", "l":
		m.mode = reading
	default:
		m.cursor = min(max(0, m.cursor+m.distance(key)), len(m.entries)-1)
	}
}

func (m *model) pressOnHelp(key string) {
	if key == "esc" || key == "q" || key == "?" {
		m.mode = reading
		return
	}
	lastTop := len(helpLines()) - max(1, m.height-chrome)
	m.cursor = max(0, min(m.cursor+m.distance(key), lastTop))
}

func (m *model) pressInField(msg tea.KeyPressMsg) tea.Cmd {
	switch msg.String() {
	case "esc":
		m.current().draft = m.field.String()
		m.mode = reading
	case "enter":
		m.current().draft = m.field.String()
		if !m.field.isBlank() {
			return m.act(m.field.action)
		}
	case "up", "down", "pgup", "pgdown":
		m.page.scroll(m.distance(msg.String()))
	default:
		m.field.edit(msg)
	}
	return nil
}

// pressToConfirm takes any other key for no.
func (m *model) pressToConfirm(key string) tea.Cmd {
	switch {
	case key == "y":
		m.builtOn = nil
		return m.act(review.Revert)
	case key == "d" && len(m.builtOn) > 0:
		return m.act(review.Revert)
	}
	m.mode = reading
	return nil
}
