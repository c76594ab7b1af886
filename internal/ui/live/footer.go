package live

import (
	"cmp"
	"time"

	"autobuild/backlog"
	"autobuild/internal/event"
)

// drawFoot has the selected task, the latest news, and the keys that would do something.
func (m *model) drawFoot(now time.Time) []string {
	const noticeFor = 10 * time.Second
	var about, note string
	hints := []string{"↑↓", "select", "enter", "details", "l", "log"}
	if len(m.rows) > 0 {
		row := m.rows[m.cursor()]
		if about = paint(bold, safe(row.Title)); row.Next != "" && (row.State != backlog.StateQueued || !m.active()) {
			about = paint(faint, "Next: ") + paint(cyan, safe(row.Next))
		} else if activity := m.sessions[row.ID].Doing(); activity != "" {
			about += "  " + safe(activity)
		}
		if canStop(row) {
			hints = append(hints, "s", "stop")
		} else if canRetry(row) {
			hints = append(hints, "r", "retry")
		}
	}
	if m.interrupt == nil {
		hints = append(hints, "q", "quit")
	} else {
		hints = append(hints, "q", "plain lines", "^C", map[bool]string{true: "wind down", false: "stop now"}[m.interrupts == 0])
		e := m.latest()
		colour := cmp.Or(map[event.Kind]string{event.Warning: yellow, event.Halted: red}[e.Kind], faint)
		note = paint(colour, e.Time.Format("15:04:05 ")+safe(e.Task+" "+e.Message))
	}
	if m.asking != "" {
		note, hints = paint(bold+";"+yellow, "Stop "+safe(m.asking)+"?")+" Its work is kept.", []string{"y", "stop it", "n", "leave it"}
	} else if m.notice != "" && now.Sub(m.noticeAt) < noticeFor {
		note = m.notice
	}
	return []string{m.rule(), " " + about, " " + note, keys(hints...)}
}
