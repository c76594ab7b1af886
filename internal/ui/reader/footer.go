package reader

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/status/review"
	"autobuild/internal/text"
	"autobuild/internal/ui"
	"autobuild/internal/ui/tui"
)

// drawFooter also gives the cursor's place in it, while a person types.
func (m *model) drawFooter() ([]string, *tea.Cursor) {
	switch m.mode {
	case typing:
		return m.drawField()
	case confirming:
		return m.drawConfirmation(), nil
	case listing:
		return []string{tui.Rule(m.width), hints("↑↓ choose", "enter open", "esc back")}, nil
	case helping:
		return []string{tui.Rule(m.width), hints("↑↓ scroll", "esc back")}, nil
	}
	rest := m.page.whatIsLeft()
	if ansi.StringWidth(m.notice+rest)+7 <= m.width {
		return []string{ruleWith(m.width, m.notice, rest), m.itemHints()}, nil
	}
	return slices.Concat([]string{ruleWith(m.width, "", rest)}, m.paragraph(m.notice), []string{m.itemHints()}), nil
}

// paragraph wraps words for the footer.
func (m *model) paragraph(words string) (rows []string) {
	for _, row := range ui.WrapWords(words, m.width-2) {
		rows = append(rows, " "+row)
	}
	return append(rows[:len(rows)-1], rows[len(rows)-1]+ansi.ResetStyle)
}

func (m *model) drawField() ([]string, *tea.Cursor) {
	const prompt, mostRows = " > ", 4
	question := "What should change?"
	if m.field.action == review.Answer {
		question = "Your answer"
	}
	lines := []string{ruleWith(m.width, tui.Alert(question), "")}
	rows, x, y := m.field.draw(m.width-len(prompt)-1, mostRows)
	lead := tui.Paint(tui.Cyan, prompt)
	for _, row := range rows {
		lines = append(lines, lead+row)
		lead = strings.Repeat(" ", len(prompt))
	}
	keys := hints("enter "+string(m.field.action), "esc cancel", "↑↓ scroll")
	return append(lines, keys), tea.NewCursor(len(prompt)+x, 1+y)
}

func (m *model) drawConfirmation() []string {
	question := tui.Alert("Revert " + safe(m.current().ID) + "?")
	words := "The revert goes through the checks when you leave."
	keys := m.guarded(hints("y revert", "n keep it"))
	if count := len(m.builtOn); count > 0 {
		words = "Built on it, and landed: " + safe(text.List(m.builtOn)) + ". " + words
		keys = m.guarded(hints("y revert it alone", "d revert it and its "+text.Count(count, "dependent"), "n keep it"))
	}
	if len(m.coming) > 0 {
		words += " It does not stop the work under way on top of it (" + safe(text.List(m.coming)) + "); this does: " +
			safe(m.current().Command("undo --with-dependents"))
	}
	return slices.Concat([]string{ruleWith(m.width, question, "")}, m.paragraph(words), []string{keys})
}

// itemHints has the keys that act, and as many of the others as fit.
func (m *model) itemHints() string {
	e := m.current()
	var keys []string
	for _, action := range e.actions() {
		if action == review.Accept && e.Stage == review.Waiting {
			keys = append(keys, "a mark read") // beside approve, "accept" would promise too much
		} else {
			keys = append(keys, verbOf(action).key+" "+string(action))
		}
	}
	keys = append(keys, "s skip")
	last := []string{"? keys", "q quit"}
	for _, key := range []string{"b back", "l list", "n/p file", "↑↓ scroll", "space page"} {
		if ansi.StringWidth(hints(slices.Concat(keys, []string{key}, last)...)) <= m.width+1 {
			keys = append(keys, key)
		}
	}
	line := hints(append(keys, last...)...)
	if ansi.StringWidth(line) > m.width+1 { // in a narrow terminal, the way to the others must not be cut off
		line = hints(append(last[:1], keys...)...)
	}
	return m.guarded(strings.TrimRight(line, " "))
}

// guarded dims a line of hints until their keys work.
func (m *model) guarded(line string) string {
	if m.guard.up {
		return tui.Paint(tui.Faint, ansi.Strip(line))
	}
	return line
}

// hints takes for each a key, a space, and what it does.
func hints(keys ...string) string {
	all := make([]tui.Hint, len(keys))
	for i, key := range keys {
		all[i].Key, all[i].Action, _ = strings.Cut(key, " ")
	}
	return tui.Hints(all)
}

func helpLines() (lines []string) {
	add := func(keys, does string) { lines = append(lines, " "+tui.Paint(tui.Bold, tui.Fit(keys, 14))+does) }
	for _, v := range verbs {
		add(v.key, tui.Fit(string(v.action), 9)+tui.Paint(tui.Faint, v.help))
	}
	add("s", tui.Fit("skip", 9)+tui.Paint(tui.Faint, "leave it unread, for the next review"))
	add("", "")
	add("b ←  →", "the task before, the task after")
	add("l", "list all the tasks, to jump to one")
	add("↑ k  ↓ j", "scroll a line")
	add("PgUp  space", "scroll a page")
	add("g  G", "the start, the end")
	add("p  n", "the file before, the file after")
	add("e", "unfold the whole task, receipt and summary, or fold them")
	add("", "")
	add("q  Ctrl-C", "leave; what you have done is already saved")
	add("Ctrl-Z", "suspend")
	return lines
}
