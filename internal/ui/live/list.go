package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog"
	"autobuild/internal/event"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

const bold, faint, red, green, yellow, cyan, reset = "1", "2", "31", "32", "33", "36", "\x1b[m"

var looks = [sectionCount]struct{ title, mark, colour string }{
	running: {"Running", "●", cyan}, queued: {"Merge queue", "◆", cyan}, needsYou: {"Needs you", "!", red}, inReview: {"In review", "◇", green},
	upNext: {"Up next", "○", faint}, held: {"Held", "-", faint}, done: {"Done", "✓", green},
}

func paint(colour, s string) string {
	if colour == "" || s == "" {
		return s
	}
	return "\x1b[" + colour + "m" + s + reset
}

func cut(s string, width int) string { return ansi.Truncate(s, width, "…") }

func fit(s string, width int) string {
	s = cut(s, width)
	return s + strings.Repeat(" ", max(0, width-ansi.StringWidth(s)))
}

func safe(s string) string { return text.Line(text.Head(s, 600)) }

func (m *model) rule() string { return paint(faint, strings.Repeat("─", m.width)) }

// spread puts two texts at the two ends of a line.
func (m *model) spread(left, right string) string {
	return " " + fit(left, max(0, m.width-3-ansi.StringWidth(right))) + " " + right
}

// keys lists pairs of a key and what it does.
func keys(pairs ...string) (line string) {
	for pair := range slices.Chunk(pairs, 2) {
		line += " " + paint(bold, pair[0]) + " " + paint(faint, pair[1]) + " "
	}
	return line
}

type part struct {
	share  float64
	colour string
}

// bar draws shares of a whole. Only the first is thick, so it reads without colour.
func bar(width int, parts ...part) (s string) {
	drawn, sum := 0, 0.0
	for i, p := range parts {
		sum += p.share
		stroke := map[bool]string{true: "━", false: "─"}[i == 0]
		n := min(width, int(sum*float64(width)+0.5)) - drawn
		s, drawn = s+paint(p.colour, strings.Repeat(stroke, max(0, n))), drawn+max(0, n)
	}
	return s + paint(faint, strings.Repeat("─", width-drawn))
}

func (m *model) drawList(now time.Time) []string {
	head, foot := m.drawHead(now), m.drawFoot(now)
	room := max(0, m.height-len(head)-len(foot))
	body := m.drawSections(room, now)
	return slices.Concat(head, body, make([]string, room-len(body)), foot)
}

func (m *model) drawHead(now time.Time) []string {
	s, run := m.status, cmp.Or(m.status.Run, &status.Run{})
	state := paint(faint, "no run is going")
	switch {
	case m.interrupts > 1:
		state = paint(yellow, "stopping, and saving the work")
	case m.interrupts == 1:
		state = paint(yellow, "finishing what is running")
	case run.Active:
		state = paint(green, "running") + " " + text.Duration(now.Sub(run.Started))
	case run.ID != "" && run.Ended.IsZero():
		state = paint(yellow, "cut short; carry on with: "+s.CarryOn)
	}
	count := paint(bold, fmt.Sprintf("%d of %d", m.finished, m.total)) + " finished"
	if run.Active && m.left >= time.Minute {
		count += " · about " + strings.TrimSuffix(text.Duration(m.left.Round(time.Minute)), "00s") + " left"
	} else if run.Active && m.left > 0 {
		count += " · under a minute left"
	}
	width, total := max(0, m.width/2-4), float64(max(1, m.total))
	lines := []string{
		m.spread(paint(bold, "autobuild")+"  "+safe(s.Base)+paint(faint, " · "+s.Mode), state),
		" " + bar(width, part{float64(m.finished) / total, green}, part{float64(m.underway) / total, cyan}, part{float64(m.stuck) / total, red}) + "  " + count,
	}
	cost := run.CostUSD
	for _, live := range s.Sessions {
		cost += live.CostUSD
	}
	spend := paint(bold, text.Spend(cost, run.Estimate, run.Unpriced))
	if budget := run.BudgetUSD; budget > 0 {
		spend = bar(width, part{cost / budget, map[bool]string{true: red, false: yellow}[cost > 0.9*budget]}) + "  " +
			paint(bold, text.Dollars(cost, run.Estimate)) + " of " + text.Dollars(budget, false)
	}
	if spend += " · " + text.Count(run.Sessions, "session"); run.Active && !run.Until.IsZero() {
		spend += " · until " + run.Until.Local().Format("15:04")
	}
	if run.ID != "" {
		lines = append(lines, " "+spend)
	}
	if until := run.PausedUntil; until.After(now) {
		lines = append(lines, " "+paint(bold+";"+yellow, "Paused")+" until "+until.Local().Format("Mon 15:04")+" ("+text.Duration(until.Sub(now))+"): "+safe(run.PauseReason))
	} else if !run.Active && run.Ending != "" {
		lines = append(lines, " "+paint(bold+";"+yellow, "Ended early")+": "+safe(run.Ending))
	}
	return append(lines, m.rule())
}

// share gives each section its number of rows: one each, then all that is happening now, then the rest in turn.
func share(sections []section, room int) (rows []int, spare int) {
	rows, room = slices.Repeat([]int{1}, len(sections)), room-2*len(sections)
	for _, last := range []int{needsYou, done} {
		for before := 0; room != before; {
			before = room
			for i, s := range sections {
				if room > 0 && s.kind <= last && rows[i] < s.size {
					rows[i], room = rows[i]+1, room-1
				}
			}
		}
	}
	return rows, room
}

func (m *model) drawSections(room int, now time.Time) (lines []string) {
	if len(m.rows) == 0 {
		return []string{` No tasks yet. Add one with: autobuild add "Title"`}[:min(1, room)]
	}
	idWidth, cursor, cursorLine := 0, m.cursor(), 0
	for _, row := range m.rows {
		idWidth = max(idWidth, min(len(row.ID), m.width/5))
	}
	shown, spare := share(m.sections, room)
	for i, s := range m.sections {
		top, look, count := 0, looks[s.kind], fmt.Sprint(s.size)
		if at := cursor - s.first; at >= 0 && at < s.size {
			top = min(max(0, at-shown[i]/2), s.size-shown[i])
		}
		if shown[i] < s.size {
			count = fmt.Sprintf("%d-%d of %d", top+1, top+shown[i], s.size)
		}
		if i > 0 && spare >= len(m.sections)-1 {
			lines = append(lines, "")
		}
		lines = append(lines, " "+paint(bold, look.title)+" "+paint(faint, count))
		for at := s.first + top; at < s.first+top+shown[i]; at++ {
			row, lead, weight := m.rows[at], " ", ""
			if at == cursor {
				lead, weight, cursorLine = paint(cyan, "▌"), bold, len(lines)
			}
			name := fit(safe(row.ID), idWidth) + "  " + fit(safe(row.Title), max(0, (m.width-idWidth)*3/10))
			lines = append(lines, lead+" "+paint(look.colour, look.mark)+" "+paint(weight, name)+"  "+m.news(row, s.kind, now))
		}
	}
	top := max(0, cursorLine+1-room)
	return lines[top:min(len(lines), top+room)]
}

// news is what there is to know of a task at a glance.
func (m *model) news(row *status.Row, kind int, now time.Time) string {
	figures := func(attempt int, took time.Duration, usd float64) string {
		cost := ""
		if usd > 0 {
			cost = text.Dollars(usd, false)
		}
		return fmt.Sprintf("#%d %6s %6s  ", attempt, text.Duration(took), cost)
	}
	switch live, q, r := m.sessions[row.ID], m.queue[row.ID], row.Record; {
	case kind == running && live.Task != "":
		return figures(live.Attempt, now.Sub(live.Started), live.CostUSD) + paint(cyan, cmp.Or(safe(live.Doing()), "starting"))
	case kind == queued && !q.Since.IsZero():
		return paint(cyan, string(q.Stage)) + " " + text.Duration(now.Sub(q.Since))
	case kind == queued:
		return paint(faint, string(q.Stage))
	case kind == needsYou:
		return safe(row.Reason)
	case kind == inReview:
		return paint(faint, safe(cmp.Or(row.PRURL, row.Branch)))
	case kind == done && r != nil:
		return paint(faint, figures(r.Attempts, r.Session.End.Sub(r.Session.Start), r.CostUSD)+safe(r.Summary))
	case row.State == backlog.StateTodo:
		return paint(faint, cmp.Or(safe(row.Reason), "ready"))
	}
	return paint(faint, safe(row.Reason))
}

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
