package live

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

const bold, faint, red, green, yellow, cyan, reset = "1", "2", "31", "32", "33", "36", "\x1b[m"

var looks = [sectionCount]struct{ title, mark, colour string }{
	running: {"Running", "●", cyan}, queued: {"Merge queue", "◆", cyan}, needsYou: {"Needs you", "!", red}, inReview: {"In review", "◇", green},
	upNext: {"Up next", "○", faint}, held: {"Held", "-", faint}, done: {"Done", "✓", green},
}

func (m *model) drawList(now time.Time) []string {
	head, foot := m.drawHead(now), m.drawFoot(now)
	room := max(0, m.height-len(head)-len(foot))
	body := m.drawSections(room, now)
	return slices.Concat(head, body, make([]string, room-len(body)), foot)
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
