package live

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"autobuild/backlog"
	"autobuild/internal/control"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/ui/tui"
)

// press acts on a key. Any key dismisses a notice, and answers a question.
func (m *model) press(key string) tea.Cmd {
	toStop := m.confirmStop
	m.confirmStop = ""
	m.notice = ""
	switch {
	case key == "ctrl+c":
		return m.pressInterrupt()
	case key == "ctrl+z":
		return m.pressSuspend()
	case toStop != "":
		if key == "y" {
			return m.stop(toStop)
		}
	case m.page != nil:
		m.pressOnPage(key)
	case key == "q":
		return tea.Quit
	case m.board != nil && len(m.rows) > 0:
		return m.pressOnList(key)
	}
	return nil
}

func (m *model) pressInterrupt() tea.Cmd {
	if !m.ownsRun() {
		return tea.Quit
	}
	m.interrupts++
	m.page = nil
	m.interrupt()
	return nil
}

func (m *model) pressSuspend() tea.Cmd {
	if !m.ownsRun() {
		return tea.Suspend
	}
	m.suspend = true // Run does it, once the screen is given back
	return tea.Quit
}

func (m *model) pressOnPage(key string) {
	if key == "q" || key == "esc" {
		m.page = nil
		return
	}
	m.page.scroll(m.distance(key), m.height-pageChrome)
}

func (m *model) pressOnList(key string) tea.Cmd {
	at := m.cursor()
	row := m.rows[at]
	m.selected = row.ID
	switch key {
	case "enter":
		m.page = &page{task: row.ID}
		return m.loadPage()
	case "l":
		m.page = &page{task: row.ID, log: true, follow: true}
		return m.loadPage()
	case "s":
		if canStop(row) {
			m.confirmStop = row.ID
			return nil
		}
		m.sayNothingTo("stop", row)
	case "r":
		if canRetry(row) {
			return m.retry(row.ID)
		}
		m.sayNothingTo("retry", row)
	case "tab":
		next := slices.IndexFunc(m.sections, func(s section) bool { return s.first > at })
		next = max(0, next) // after the last section comes the first
		m.selected = m.rows[m.sections[next].first].ID
	default:
		to := min(max(0, at+m.distance(key)), len(m.rows)-1)
		m.selected = m.rows[to].ID
	}
	return nil
}

// distance is how many lines a key moves.
func (m *model) distance(key string) int {
	return tui.Distance(key, m.height-pageChrome)
}

func canStop(r *status.Row) bool {
	switch r.State {
	case backlog.StateInProgress, backlog.StateQueued, backlog.StateTodo, backlog.StateWaiting:
		return true
	}
	return false
}

func canRetry(r *status.Row) bool {
	switch r.State {
	case backlog.StateInvalid:
		return false
	case backlog.StateHeld:
		return r.Next != "" // a person stopped it, as opposed to its file holding it
	}
	return r.State.Failed()
}

func (m *model) sayNothingTo(verb string, row *status.Row) {
	m.say(text.Line(row.ID) + " is " + string(row.State) + ", so there is nothing to " + verb)
}

func (m *model) stop(task string) tea.Cmd {
	m.say("Stopping " + text.Line(task) + "…")
	return m.actOn(task, "is stopped, and its work is kept", func(row status.Row) error {
		return control.StopTask(m.ctx, m.project, row)
	})
}

func (m *model) retry(task string) tea.Cmd {
	outcome := "will run again"
	if !m.active() {
		outcome = "is ready for: " + m.project.CarryOn()
	}
	return m.actOn(task, outcome, func(row status.Row) error { return control.Retry(m.project, row, "", false) })
}

// actOn acts on a task as it was last drawn, and then shows the outcome or the error.
func (m *model) actOn(task, outcome string, act func(status.Row) error) tea.Cmd {
	row, err := m.status.Row(task)
	return func() tea.Msg {
		if err == nil {
			err = act(row)
		}
		if err != nil {
			return noticeMsg(errorNotice(err))
		}
		return noticeMsg(text.Line(task) + " " + outcome)
	}
}
