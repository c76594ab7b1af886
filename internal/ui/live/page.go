package live

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/proc"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/ui"
	"autobuild/internal/ui/tui"
)

const (
	pageChrome = 4         // lines around a page's text
	pageBytes  = 256 << 10 // of a log, from its end
)

// page is a task's details or its log, in place of the list.
type page struct {
	task    string
	log     bool // it shows the log, not the details
	follow  bool // it stays at the end as the log grows
	loading bool
	stamp   string // differs when the text may
	text    string
	lines   []string // text, wrapped
	top     int      // the first line on the screen
}

// pageMsg is a new reading of a page. It has no text if the stamp has not changed.
type pageMsg struct {
	page        *page
	stamp, text string
}

// loadPage reads the open page again, if what it shows has changed.
func (m *model) loadPage() tea.Cmd {
	p := m.page
	if p == nil || p.loading {
		return nil
	}
	row, err := m.status.Row(p.task)
	if err != nil { // the task is gone
		m.page = nil
		return nil
	}
	p.loading = true
	known := p.stamp
	return func() tea.Msg {
		logs := logFiles(row)
		stamp := stampOf(row, logs)
		if stamp == known {
			return pageMsg{page: p, stamp: stamp}
		}
		out := &proc.Tail{Limit: pageBytes}
		u := m.ui.To(out)
		var err error
		if p.log {
			err = printLog(u, row, logs)
		} else {
			err = m.printDetails(u, row)
		}
		if err != nil {
			u.Error(err)
		}
		return pageMsg{page: p, stamp: stamp, text: cmp.Or(out.String(), "The log is empty so far.")}
	}
}

// logFiles lists those of the task's latest session.
func logFiles(row status.Row) []os.DirEntry {
	if row.Record == nil {
		return nil
	}
	logs, _ := os.ReadDir(row.Record.Session.Dir) // they may have been deleted
	return logs
}

func stampOf(row status.Row, logs []os.DirEntry) string {
	stamp := string(row.State)
	if row.Record != nil {
		stamp += row.Record.ID
	}
	for _, log := range logs {
		if info, err := log.Info(); err == nil {
			stamp += fmt.Sprint(" ", info.Size())
		}
	}
	return stamp
}

func (m *model) printDetails(u *ui.UI, row status.Row) error {
	detail, err := status.ReadDetail(m.ctx, m.project, row)
	if err != nil {
		return err
	}
	u.Detail(detail)
	return nil
}

func printLog(u *ui.UI, row status.Row, logs []os.DirEntry) error {
	if len(logs) == 0 {
		u.Say("There is no log: the task has had no session here, or its logs were deleted.")
		return nil
	}
	session := row.Record.Session
	return u.Transcript(session.Agent, session.Dir, func() bool { return false })
}

func (p *page) fill(msg pageMsg, width int) {
	p.loading = false
	if msg.stamp == p.stamp {
		return
	}
	p.stamp = msg.stamp
	p.text = strings.ReplaceAll(strings.TrimRight(msg.text, "\n"), "\t", "    ")
	p.wrap(width)
}

// wrap fits the text to the width of the screen.
func (p *page) wrap(width int) {
	const margins = 2
	p.lines = nil
	for line := range strings.SplitSeq(p.text, "\n") {
		p.lines = append(p.lines, wrapLine(line, max(1, width-margins))...)
	}
}

// wrapLine breaks a long line. What follows a break starts under the line's own text,
// or under its value if it has a label.
func wrapLine(line string, width int) []string {
	if ansi.StringWidth(line) <= width {
		return []string{line}
	}
	indent := 0
	start := ansi.Strip(ansi.Truncate(line, width/4, ""))
	if gap := strings.LastIndex(start, "  "); gap >= 0 {
		indent = ansi.StringWidth(start[:gap+2])
	}
	lead := ansi.Truncate(line, indent, "")
	body := ansi.Wrap(ansi.TruncateLeft(line, indent, ""), width-indent, "")
	var lines []string
	for part := range strings.SplitSeq(body, "\n") {
		lines = append(lines, lead+part)
		lead = strings.Repeat(" ", indent)
	}
	return lines
}

// scroll moves by some lines. A log that is scrolled to its end stays there as it grows.
func (p *page) scroll(by, height int) {
	lastTop := max(0, len(p.lines)-height)
	if p.follow {
		p.top = lastTop
	}
	p.top = min(max(0, p.top+by), lastTop)
	p.follow = p.log && p.top == lastTop
}

func (m *model) drawPage() []string {
	p := m.page
	height := max(1, m.height-pageChrome)
	p.scroll(0, height)
	end := min(len(p.lines), p.top+height)
	title := "Details of " + text.Line(p.task)
	if p.log {
		title = "Log of " + text.Line(p.task)
	}
	position := fmt.Sprintf("%d-%d of %d", p.top+1, end, len(p.lines))
	header := tui.Spread(m.width, tui.Paint(tui.Bold, title), tui.Paint(tui.Faint, position))
	lines := []string{header, tui.Rule(m.width)}
	for _, line := range p.lines[p.top:end] {
		lines = append(lines, " "+line+ansi.ResetStyle) // a break may have left a colour on
	}
	blank := make([]string, height-(end-p.top))
	hints := []tui.Hint{{Key: "↑↓", Action: "scroll"}, {Key: "g/G", Action: "start/end"}, {Key: "esc", Action: "back"}}
	return slices.Concat(lines, blank, []string{tui.Rule(m.width), tui.Hints(hints)})
}
