package live

import (
	"time"

	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog"
	"autobuild/internal/event"
)

// drawFooter has the selected task, the latest news, and the keys that would do something.
func (m *model) drawFooter(now time.Time) []string {
	return []string{m.rule(), " " + m.aboutSelected(), " " + m.newsLine(now), drawHints(m.hints())}
}

func (m *model) aboutSelected() string {
	if len(m.rows) == 0 {
		return ""
	}
	row := m.rows[m.cursor()]
	runWillMoveIt := row.State == backlog.StateQueued && m.active()
	if row.Next != "" && !runWillMoveIt {
		return paint(faint, "Next: ") + paint(cyan, safe(row.Next))
	}
	about := paint(bold, safe(row.Title))
	if activity := m.sessions[row.ID].Doing(); activity != "" {
		about += "  " + safe(activity)
	}
	return about
}

// newsLine is a question, else a recent notice, else the run's latest event.
func (m *model) newsLine(now time.Time) string {
	const noticeFor = 10 * time.Second
	switch {
	case m.confirmStop != "":
		return alert("Stop "+safe(m.confirmStop)+"?") + " Its work is kept."
	case m.notice != "" && now.Sub(m.noticeAt) < noticeFor:
		return m.notice
	case !m.ownsRun():
		return ""
	}
	e := m.latest()
	return paint(eventColour(e.Kind), e.Time.Format(time.TimeOnly)+" "+safe(e.Task+" "+e.Message))
}

func eventColour(kind event.Kind) ansi.Attr {
	switch kind {
	case event.Warning:
		return yellow
	case event.Halted:
		return red
	}
	return faint
}

func (m *model) hints() []hint {
	if m.confirmStop != "" {
		return []hint{{"y", "stop it"}, {"n", "leave it"}}
	}
	hints := []hint{{"↑↓", "select"}, {"enter", "details"}, {"l", "log"}}
	if len(m.rows) > 0 {
		row := m.rows[m.cursor()]
		if canStop(row) {
			hints = append(hints, hint{"s", "stop"})
		} else if canRetry(row) {
			hints = append(hints, hint{"r", "retry"})
		}
	}
	if !m.ownsRun() {
		return append(hints, hint{"q", "quit"})
	}
	interrupt := "wind down"
	if m.interrupts > 0 {
		interrupt = "stop now"
	}
	return append(hints, hint{"q", "plain lines"}, hint{"^C", interrupt})
}
