package live

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// sectionStyle is a section's title, and the mark before each of its rows.
type sectionStyle struct {
	title, mark string
	colour      ansi.Attr
}

var sectionStyles = [sectionCount]sectionStyle{
	running:  {"Running", "●", cyan},
	queued:   {"Merge queue", "◆", cyan},
	needsYou: {"Needs you", "!", red},
	inReview: {"In review", "◇", green},
	upNext:   {"Up next", "○", faint},
	held:     {"Held", "-", faint},
	done:     {"Done", "✓", green},
}

func (m *model) drawList(now time.Time) []string {
	header := m.drawHeader(now)
	footer := m.drawFooter(now)
	room := max(0, m.height-len(header)-len(footer))
	body := m.drawSections(room, now)
	blank := make([]string, room-len(body))
	return slices.Concat(header, body, blank, footer)
}

// shareRows gives each section its number of rows: one each, then all that is happening now, then the rest in turn.
// spare is the lines left over, and is negative if not even that one row fits.
func shareRows(sections []section, room int) (rows []int, spare int) {
	rows = slices.Repeat([]int{1}, len(sections))
	spare = room - 2*len(sections) // a title and a row
	// deal gives one more row to each section down to last, and reports whether any took one.
	deal := func(last sectionKind) bool {
		before := spare
		for i, s := range sections {
			if spare > 0 && s.kind <= last && rows[i] < s.size {
				rows[i]++
				spare--
			}
		}
		return spare < before
	}
	for _, last := range []sectionKind{needsYou, done} {
		for deal(last) { // until no section takes another line
		}
	}
	return rows, spare
}

// drawSections draws at most room lines, among them the selected row.
func (m *model) drawSections(room int, now time.Time) []string {
	if room == 0 {
		return nil
	}
	if len(m.rows) == 0 {
		return []string{` No tasks yet. Add one with: autobuild add "Title"`}
	}
	idWidth := m.idWidth()
	cursor := m.cursor()
	shown, spare := shareRows(m.sections, room)
	roomForGaps := spare >= len(m.sections)-1
	var lines []string
	cursorLine := 0
	for i, s := range m.sections {
		if i > 0 && roomForGaps {
			lines = append(lines, "")
		}
		skipped := s.scrolledPast(cursor, shown[i])
		lines = append(lines, s.title(skipped, shown[i]))
		for n := range shown[i] {
			at := s.first + skipped + n
			if at == cursor {
				cursorLine = len(lines)
			}
			row := m.rows[at]
			lines = append(lines, m.rowName(row, s.kind, idWidth, at == cursor)+"  "+m.rowNote(row, s.kind, now))
		}
	}
	top := max(0, cursorLine+1-room)
	return lines[top:min(len(lines), top+room)]
}

// scrolledPast is how many of its rows a section leaves out at the top, to keep the cursor in its middle.
func (s section) scrolledPast(cursor, shown int) int {
	at := cursor - s.first
	if at < 0 || at >= s.size {
		return 0
	}
	return min(max(0, at-shown/2), s.size-shown)
}

func (s section) title(skipped, shown int) string {
	count := fmt.Sprint(s.size)
	if shown < s.size {
		count = fmt.Sprintf("%d-%d of %d", skipped+1, skipped+shown, s.size)
	}
	return " " + paint(bold, sectionStyles[s.kind].title) + " " + paint(faint, count)
}

func (m *model) idWidth() int {
	widest := 0
	for _, row := range m.rows {
		widest = max(widest, len(row.ID))
	}
	return min(widest, m.width/5)
}

// rowName is the left part of a row: the cursor, the section's mark, the id and the title.
func (m *model) rowName(row *status.Row, kind sectionKind, idWidth int, selected bool) string {
	titleWidth := max(0, (m.width-idWidth)*3/10)
	name := fit(safe(row.ID), idWidth) + "  " + fit(safe(row.Title), titleWidth)
	style := sectionStyles[kind]
	mark := paint(style.colour, style.mark)
	if selected {
		return paint(cyan, "▌") + " " + mark + " " + paint(bold, name)
	}
	return "  " + mark + " " + name
}

// rowNote is what there is to know of a task at a glance.
func (m *model) rowNote(row *status.Row, kind sectionKind, now time.Time) string {
	live, isLive := m.sessions[row.ID]
	switch {
	case kind == running && isLive:
		doing := cmp.Or(safe(live.Doing()), "starting")
		return figures(live.Attempt, now.Sub(live.Started), live.CostUSD) + paint(cyan, doing)
	case kind == queued:
		return queueNote(m.queue[row.ID], now)
	case kind == needsYou:
		return safe(row.Reason)
	case kind == inReview:
		return paint(faint, safe(cmp.Or(row.PRURL, row.Branch)))
	case kind == done && row.Record != nil:
		r := row.Record
		took := r.Session.End.Sub(r.Session.Start)
		summary := safe(r.Summary)
		if r.NoChange {
			summary = "nothing to change: " + summary
		}
		return paint(faint, figures(r.Attempts, took, r.CostUSD)+summary)
	case row.State == backlog.StateTodo:
		return paint(faint, cmp.Or(safe(row.Reason), "ready"))
	}
	return paint(faint, safe(row.Reason))
}

func queueNote(q status.Queued, now time.Time) string {
	if q.Since.IsZero() {
		return paint(faint, string(q.Stage))
	}
	return paint(cyan, string(q.Stage)) + " " + text.Duration(now.Sub(q.Since))
}

func figures(attempt int, took time.Duration, usd float64) string {
	cost := ""
	if usd > 0 {
		cost = text.Dollars(usd, false)
	}
	return fmt.Sprintf("#%d %6s %6s  ", attempt, text.Duration(took), cost)
}
