package live

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"autobuild/internal/status"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/proc"
	"autobuild/internal/text"
)

const (
	pageChrome = 4         // lines around a page's text
	pageBytes  = 256 << 10 // of a log, from its end
)

// page is a task's details or its log, in place of the list.
type page struct {
	task         string
	log, follow  bool
	loading      bool
	stamp, text  string // stamp differs when the text may
	lines        []string
	top, lastTop int
}

type loaded struct {
	into        *page
	stamp, text string
}

// load reads the open page again, if what it shows has changed.
func (m *model) load() tea.Cmd {
	p := m.page
	if p == nil || p.loading {
		return nil
	}
	row, err := m.status.Row(p.task)
	if err != nil {
		m.page = nil
		return nil
	}
	p.loading = true
	known := p.stamp
	return func() tea.Msg {
		stamp := string(row.State)
		var logs []os.DirEntry
		if r := row.Record; r != nil {
			stamp += r.ID
			logs, _ = os.ReadDir(r.Session.Dir)
		}
		for _, log := range logs {
			if info, err := log.Info(); err == nil {
				stamp += fmt.Sprint(" ", info.Size())
			}
		}
		if stamp == known {
			return loaded{p, stamp, ""}
		}
		out := &proc.Tail{Limit: pageBytes}
		var err error
		switch u := m.ui.To(out); {
		case !p.log:
			detail, failure := status.ReadDetail(m.ctx, m.p, row)
			if err = failure; err == nil {
				u.Detail(detail)
			}
		case len(logs) == 0:
			u.Say("There is no log: the task has had no session here, or its logs were deleted.")
		default:
			err = u.Transcript(row.Record.Session.Agent, row.Record.Session.Dir, func() bool { return false })
		}
		if err != nil {
			m.ui.To(out).Error(err)
		}
		return loaded{p, stamp, cmp.Or(out.String(), "The log is empty so far.")}
	}
}

func (p *page) fill(with loaded, width int) {
	if p.loading = false; with.stamp != p.stamp {
		p.stamp, p.text = with.stamp, strings.ReplaceAll(strings.TrimRight(with.text, "\n"), "\t", "    ")
		p.wrap(width)
	}
}

// wrap breaks long lines. What follows a break starts under the line's own text, or under its value if it has a label.
func (p *page) wrap(width int) {
	if p == nil {
		return
	}
	p.lines, width = nil, max(1, width-2)
	for line := range strings.SplitSeq(p.text, "\n") {
		if ansi.StringWidth(line) <= width {
			p.lines = append(p.lines, line)
			continue
		}
		start, hang := ansi.Strip(ansi.Truncate(line, width/4, "")), 0
		if gap := strings.LastIndex(start, "  "); gap >= 0 {
			hang = ansi.StringWidth(start[:gap+2])
		}
		lead := ansi.Truncate(line, hang, "")
		for rest := range strings.SplitSeq(ansi.Wrap(ansi.TruncateLeft(line, hang, ""), width-hang, ""), "\n") {
			p.lines, lead = append(p.lines, lead+rest), strings.Repeat(" ", hang)
		}
	}
}

// scroll moves by some lines. A log that is scrolled to its end stays there as it grows.
func (p *page) scroll(by, height int) {
	if p.lastTop = max(0, len(p.lines)-height); p.follow {
		p.top = p.lastTop
	}
	p.top = min(max(0, p.top+by), p.lastTop)
	p.follow = p.log && p.top == p.lastTop
}

func (m *model) drawPage() []string {
	p, height := m.page, max(1, m.height-pageChrome)
	p.scroll(0, height)
	title := "Details"
	if p.log {
		title = "Log"
	}
	end := min(len(p.lines), p.top+height)
	lines := []string{m.spread(paint(bold, title+" of "+text.Line(p.task)), paint(faint, fmt.Sprintf("%d-%d of %d", p.top+1, end, len(p.lines)))), m.rule()}
	for _, line := range p.lines[p.top:end] {
		lines = append(lines, " "+line+reset)
	}
	lines = append(lines, make([]string, height-(end-p.top))...)
	return append(lines, m.rule(), keys("↑↓", "scroll", "g/G", "start/end", "esc", "back"))
}
