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
	"autobuild/internal/ui/tui"
)

// sectionStyle is a section's title, and the mark before each of its rows.
type sectionStyle struct {
	title, mark string
	colour      ansi.Attr
}

var sectionStyles = [sectionCount]sectionStyle{
	running:  {"Running", "●", tui.Cyan},
	queued:   {"Merge queue", "◆", tui.Cyan},
	needsYou: {"Needs you", "!", tui.Red},
	inReview: {"In review", "◇", tui.Green},
	upNext:   {"Up next", "○", tui.Faint},
	held:     {"Held", "-", tui.Faint},
	done:     {"Done", "✓", tui.Green},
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
	return " " + tui.Paint(tui.Bold, sectionStyles[s.kind].title) + " " + tui.Paint(tui.Faint, count)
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
	name := tui.Fit(tui.Safe(row.ID), idWidth) + "  " + tui.Fit(tui.Safe(row.Title), titleWidth)
	style := sectionStyles[kind]
	mark := tui.Paint(style.colour, style.mark)
	if selected {
		return tui.Paint(tui.Cyan, "▌") + " " + mark + " " + tui.Paint(tui.Bold, name)
	}
	return "  " + mark + " " + name
}

// rowNote is what there is to know of a task at a glance.
func (m *model) rowNote(row *status.Row, kind sectionKind, now time.Time) string {
	live, isLive := m.sessions[row.ID]
	switch {
	case kind == running && isLive:
		doing := cmp.Or(tui.Safe(live.Doing()), "starting")
		return figures(live.Attempt, now.Sub(live.Started), live.CostUSD) + tui.Paint(tui.Cyan, doing)
	case kind == queued:
		return queueNote(m.queue[row.ID], now)
	case kind == needsYou:
		return tui.Safe(row.Reason)
	case kind == inReview:
		return tui.Paint(tui.Faint, tui.Safe(cmp.Or(row.PRURL, row.Branch)))
	case kind == done && row.Record != nil:
		r := row.Record
		took := r.Session.End.Sub(r.Session.Start)
		summary := tui.Safe(r.Summary)
		if r.NoChange {
			summary = "nothing to change: " + summary
		}
		return tui.Paint(tui.Faint, figures(r.Attempts, took, r.CostUSD)+summary)
	case row.State == backlog.StateTodo:
		return tui.Paint(tui.Faint, cmp.Or(tui.Safe(row.Reason), "ready"))
	}
	return tui.Paint(tui.Faint, tui.Safe(row.Reason))
}

func queueNote(q status.Queued, now time.Time) string {
	if q.Since.IsZero() {
		return tui.Paint(tui.Faint, string(q.Stage))
	}
	return tui.Paint(tui.Cyan, string(q.Stage)) + " " + text.Duration(now.Sub(q.Since))
}

func figures(attempt int, took time.Duration, usd float64) string {
	cost := ""
	if usd > 0 {
		cost = text.Dollars(usd, false)
	}
	return fmt.Sprintf("#%d %6s %6s  ", attempt, text.Duration(took), cost)
}
