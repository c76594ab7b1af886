package live

import (
	"time"

	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog"
	"autobuild/internal/event"
	"autobuild/internal/ui/tui"
)

// drawFooter has the selected task, the latest news, and the keys that would do something.
func (m *model) drawFooter(now time.Time) []string {
	return []string{tui.Rule(m.width), " " + m.aboutSelected(), " " + m.newsLine(now), tui.Hints(m.hints())}
}

func (m *model) aboutSelected() string {
	if len(m.rows) == 0 {
		return ""
	}
	row := m.rows[m.cursor()]
	runWillMoveIt := row.State == backlog.StateQueued && m.active()
	if row.Next != "" && !runWillMoveIt {
		return tui.Paint(tui.Faint, "Next: ") + tui.Paint(tui.Cyan, tui.Safe(row.Next))
	}
	about := tui.Paint(tui.Bold, tui.Safe(row.Title))
	if activity := m.sessions[row.ID].Doing(); activity != "" {
		about += "  " + tui.Safe(activity)
	}
	return about
}

// newsLine is a question, else a recent notice, else the run's latest event.
func (m *model) newsLine(now time.Time) string {
	const noticeFor = 10 * time.Second
	switch {
	case m.confirmStop != "":
		return tui.Alert("Stop "+tui.Safe(m.confirmStop)+"?") + " Its work is kept."
	case m.notice != "" && now.Sub(m.noticeAt) < noticeFor:
		return m.notice
	case !m.ownsRun():
		return ""
	}
	e := m.latest()
	return tui.Paint(eventColour(e.Kind), e.Time.Format(time.TimeOnly)+" "+tui.Safe(e.Task+" "+e.Message))
}

func eventColour(kind event.Kind) ansi.Attr {
	switch kind {
	case event.Warning:
		return tui.Yellow
	case event.Halted:
		return tui.Red
	}
	return tui.Faint
}

func (m *model) hints() []tui.Hint {
	if m.confirmStop != "" {
		return []tui.Hint{{Key: "y", Action: "stop it"}, {Key: "n", Action: "leave it"}}
	}
	hints := []tui.Hint{{Key: "↑↓", Action: "select"}, {Key: "enter", Action: "details"}, {Key: "l", Action: "log"}}
	if len(m.rows) > 0 {
		row := m.rows[m.cursor()]
		if canStop(row) {
			hints = append(hints, tui.Hint{Key: "s", Action: "stop"})
		} else if canRetry(row) {
			hints = append(hints, tui.Hint{Key: "r", Action: "retry"})
		}
	}
	if !m.ownsRun() {
		return append(hints, tui.Hint{Key: "q", Action: "quit"})
	}
	interrupt := "wind down"
	if m.interrupts > 0 {
		interrupt = "stop now"
	}
	return append(hints, tui.Hint{Key: "q", Action: "plain lines"}, tui.Hint{Key: "^C", Action: interrupt})
}
