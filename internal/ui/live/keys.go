package live

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"autobuild/backlog"
	"autobuild/internal/control"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

func (m *model) press(key string) tea.Cmd {
	asked := m.asking
	m.asking, m.notice = "", ""
	switch {
	case key == "ctrl+c" && m.interrupt != nil:
		m.interrupts, m.page = m.interrupts+1, nil
		m.interrupt()
	case key == "ctrl+z" && m.interrupt == nil:
		return tea.Suspend
	case key == "ctrl+c", key == "ctrl+z", key == "q" && m.page == nil && asked == "":
		m.suspend = key == "ctrl+z"
		return tea.Quit
	case asked != "":
		if key == "y" {
			m.say("Stopping " + text.Line(asked) + "…")
			return m.steer(asked, "is stopped, and its work is kept", func(row status.Row) error { return control.StopTask(m.ctx, m.p, row) })
		}
	case m.page != nil:
		if key == "q" || key == "esc" {
			m.page = nil
		} else {
			m.page.scroll(m.distance(key), m.height-pageChrome)
		}
	case m.board != nil && len(m.rows) > 0:
		return m.pressOnList(key)
	}
	return nil
}

// distance is how many lines a key moves.
func (m *model) distance(key string) int {
	const all = 1 << 30
	screen := max(1, m.height-pageChrome)
	return map[string]int{"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -screen, "pgdown": screen, "space": screen, "home": -all, "g": -all, "end": all, "G": all}[key]
}

func canStop(r *status.Row) bool {
	return slices.Contains([]backlog.State{backlog.StateInProgress, backlog.StateQueued, backlog.StateTodo, backlog.StateWaiting}, r.State)
}

func canRetry(r *status.Row) bool {
	return r.State != backlog.StateInvalid && r.State.Failed() || r.State == backlog.StateHeld && r.Next != ""
}

func (m *model) pressOnList(key string) tea.Cmd {
	at := m.cursor()
	row := m.rows[at]
	switch m.selected = row.ID; {
	case key == "enter" || key == "l":
		m.page = &page{task: row.ID, log: key == "l", follow: key == "l"}
		return m.load()
	case key == "s" && canStop(row):
		m.asking = row.ID
	case key == "r" && canRetry(row):
		done := "will run again"
		if !m.active() {
			done = "is ready for: " + m.p.CarryOn()
		}
		return m.steer(row.ID, done, func(row status.Row) error { return control.Retry(m.p, row, "", false) })
	case key == "s" || key == "r":
		m.say(text.Line(row.ID) + " is " + string(row.State) + ", so there is nothing to " + map[string]string{"s": "stop", "r": "retry"}[key])
	case key == "tab":
		next := slices.IndexFunc(m.sections, func(s section) bool { return s.first > at })
		m.selected = m.rows[m.sections[max(0, next)].first].ID
	default:
		m.selected = m.rows[min(max(0, at+m.distance(key)), len(m.rows)-1)].ID
	}
	return nil
}

// steer acts on a task as it was last drawn.
func (m *model) steer(task, done string, act func(status.Row) error) tea.Cmd {
	row, err := m.status.Row(task)
	return func() tea.Msg {
		if err == nil {
			err = act(row)
		}
		if err != nil {
			return notice(paint(red, text.Line(err.Error())))
		}
		return notice(text.Line(task) + " " + done)
	}
}
