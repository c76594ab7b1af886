package reader

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"autobuild/internal/status/review"
	"autobuild/internal/syntax"
	"autobuild/internal/text"
	"autobuild/internal/ui/tui"
)

// page is one item, to scroll through. A line becomes rows on the screen only when it comes into view.
type page struct {
	item  *review.Item
	lines []line // all that is said about the item, as one line, and then its diff
	files []int  // the line at which each file starts
	top   position

	look     look
	rows     map[int][]string // by line, for that look
	unfolded bool
	folded   bool // something is left out
}

// look is all that rows depend on.
type look struct {
	width, height int
	tints         tints
}

// position is one row of one line.
type position struct{ line, row int }

// layOut must be called before the page is drawn.
func (p *page) layOut(l look) {
	if l == p.look {
		return
	}
	p.look = l
	p.rows = map[int][]string{}
	if p.lines == nil {
		p.lines = []line{{draw: p.drawAbout}}
		p.addDiff()
	}
	p.top.row = min(p.top.row, len(p.rowsOf(p.top.line))-1)
}

// hasRoom reports whether there are rows enough for details, and for blank lines between things.
func (p *page) hasRoom() bool { return p.look.height >= 32 }

// rowsOf gives at least one row.
func (p *page) rowsOf(i int) []string {
	if p.rows[i] == nil {
		l := p.lines[i]
		if l.hunk != nil {
			p.rows[i] = l.drawCode(p.look)
		} else {
			p.rows[i] = l.draw(p.look.width)
		}
	}
	return p.rows[i]
}

// screenful gives the rows from top that fit, and the position after them.
func (p *page) screenful(top position) (rows []string, next position) {
	for next = top; next.line < len(p.lines); next = (position{line: next.line + 1}) {
		rest := p.rowsOf(next.line)[next.row:]
		room := p.look.height - len(rows)
		if len(rest) > room {
			return append(rows, rest[:room]...), position{next.line, next.row + room}
		}
		rows = append(rows, rest...)
	}
	return rows, next
}

func (p *page) visible() []string {
	rows, _ := p.screenful(p.top)
	return rows
}

func (p *page) scroll(by int) {
	end := position{line: len(p.lines)}
	switch {
	case p.look.height == 0:
	case by == -tui.All:
		p.top = position{}
	case by == tui.All:
		p.top = p.above(end, p.look.height)
	case by < 0:
		p.top = p.above(p.top, -by)
	default:
		for range by {
			if _, next := p.screenful(p.top); next == end {
				return
			}
			p.top.row++
			if p.top.row == len(p.rowsOf(p.top.line)) {
				p.top = position{line: p.top.line + 1}
			}
		}
	}
}

// above is the position so many rows before another, or the start.
func (p *page) above(from position, rows int) position {
	from.row -= rows
	for from.row < 0 && from.line > 0 {
		from.line--
		from.row += len(p.rowsOf(from.line))
	}
	return position{from.line, max(0, from.row)}
}

func (p *page) nextFile() {
	if i := slices.IndexFunc(p.files, func(start int) bool { return start > p.top.line }); i >= 0 {
		p.top = position{line: p.files[i]}
	}
}

// previousFile goes to the start of the file at the top, or if that is showing, of the one before.
func (p *page) previousFile() {
	to := 0
	for _, start := range p.files {
		if start < p.top.line {
			to = start
		}
	}
	p.top = position{line: to}
}

// fileAbove names the file at the top, if its heading has scrolled away.
func (p *page) fileAbove() string {
	if h := p.lines[p.top.line].hunk; h != nil {
		return tui.Paint(tui.Bold, syntax.Visible(h.path))
	}
	return ""
}

// whatIsLeft says what the screen does not show.
func (p *page) whatIsLeft() string {
	_, next := p.screenful(p.top)
	var left []string
	switch {
	case p.top.line > 0:
	case p.unfolded:
		left = append(left, strings.TrimSpace(hints("e fold")))
	case p.folded:
		left = append(left, strings.TrimSpace(hints("e unfold")))
	}
	dot := tui.Paint(tui.Faint, " · ")
	if next.line == len(p.lines) {
		return strings.Join(append(left, tui.Paint(tui.Faint, "end")), dot)
	}
	more := "↓ " + text.Count(len(p.lines)-next.line-1+len(p.rowsOf(next.line))-next.row, "more line")
	if unseen := slices.IndexFunc(p.files, func(start int) bool { return start >= next.line }); unseen >= 0 {
		more += ", " + text.Count(len(p.files)-unseen, "more file")
	}
	return strings.Join(append(left, tui.Paint(tui.Cyan, more)), dot)
}

// colourMsg brings a block's colours.
type colourMsg struct {
	block  *block
	tokens [][]syntax.Token
}

// colourWhatShows has the code on the screen coloured, apart from the keys, which so never wait for a lexer.
func (p *page) colourWhatShows() tea.Cmd {
	_, next := p.screenful(p.top)
	var cmds []tea.Cmd
	for _, l := range p.lines[p.top.line:min(next.line+1, len(p.lines))] {
		if l.hunk == nil {
			continue
		}
		b := l.hunk.blockOf(l.index)
		if !b.sentToLexer {
			b.sentToLexer = true
			cmds = append(cmds, func() tea.Msg {
				tokens, _ := b.lines.Coloured(l.hunk.path) // what a lexer fails on stays plain
				return colourMsg{b, tokens}
			})
		}
	}
	return tea.Batch(cmds...)
}

func (p *page) takeColours(msg colourMsg) {
	msg.block.tokens = msg.tokens
	for i := range p.rows {
		if l := p.lines[i]; l.hunk != nil && l.hunk.blockOf(l.index) == msg.block {
			delete(p.rows, i)
		}
	}
}
