package reader

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/git"
	"autobuild/internal/status/review"
	"autobuild/internal/syntax"
	"autobuild/internal/ui"
	"autobuild/internal/ui/tui"
)

// line is a line of code, or else something that draws itself.
type line struct {
	hunk   *hunk
	index  int // in the hunk
	number int // in the new file, or for a deleted line in the old

	draw func(width int) []string
}

// hunk is made safe when it first comes into view.
type hunk struct {
	path   string
	lines  []git.PatchLine
	digits int // of the widest line number in its file
	blocks []*block
}

// block is some lines of a hunk that are coloured together.
type block struct {
	first       int
	lines       syntax.Block
	tokens      [][]syntax.Token // nil until it is drawn
	sentToLexer bool
}

func (h *hunk) blockOf(index int) *block {
	if h.blocks == nil {
		first := 0
		for _, lines := range syntax.Blocks(h.lines) {
			h.blocks = append(h.blocks, &block{first: first, lines: lines})
			first += len(lines)
		}
	}
	return h.blocks[slices.IndexFunc(h.blocks, func(b *block) bool { return index < b.first+len(b.lines) })]
}

func (h *hunk) tokensOf(index int) []syntax.Token {
	b := h.blockOf(index)
	if b.tokens == nil {
		b.tokens = b.lines.Uncoloured()
	}
	return b.tokens[index-b.first]
}

func (p *page) addDiff() {
	parts := p.item.Parts
	total := 0
	for _, part := range parts {
		total += len(part.Files)
	}
	for _, i := range readingOrder(p.item) {
		part := parts[i]
		start := len(p.lines)
		if len(parts) > 1 {
			p.addWords(ansi.AttrBold, partName(i, parts))
		}
		if len(part.Files) == 0 {
			p.addWords(tui.Faint, "No file changed, apart from task files.")
		}
		for _, f := range part.Files {
			p.files = append(p.files, start)
			p.addFile(f, fmt.Sprintf("%d/%d", len(p.files), total))
			start = len(p.lines)
		}
	}
	switch {
	case p.item.Unreadable != "":
		p.addWords(tui.Red, "The diff cannot be read.")
	case len(parts) == 0:
		p.addWords(tui.Faint, "There is no diff.")
	}
}

// readingOrder puts first the part that the weightiest reason points at, and otherwise the newest.
func readingOrder(it *review.Item) (order []int) {
	if len(it.Parts) == 1 {
		return []int{0}
	}
	add := func(wanted func(review.Part) bool) {
		for i, part := range slices.Backward(it.Parts) {
			if wanted(part) && !slices.Contains(order, i) {
				order = append(order, i)
			}
		}
	}
	for _, reason := range it.Reasons {
		isSuspect := func(f git.FilePatch) bool { return slices.Contains(reason.Files, f.Path) }
		add(func(part review.Part) bool { return slices.ContainsFunc(part.Files, isSuspect) })
	}
	add(func(review.Part) bool { return true })
	return order
}

func partName(i int, parts []review.Part) string {
	name, where := "the first work", "landed as "+git.Short(parts[i].To)
	if i > 0 {
		name = "an amendment"
	}
	if !parts[i].Landed {
		where = "not landed"
	}
	return fmt.Sprintf("Change %d of %d: %s, %s", i+1, len(parts), name, where)
}

// addWords adds a line of words that are safe.
func (p *page) addWords(colour ansi.Attr, words string) {
	p.lines = append(p.lines, line{draw: func(width int) (rows []string) {
		for _, row := range ui.WrapWords(words, width-2) {
			rows = append(rows, " "+tui.Paint(colour, row))
		}
		return rows
	}})
}

func (p *page) addFile(f git.FilePatch, place string) {
	p.lines = append(p.lines, line{draw: func(width int) []string { return p.drawHeading(f, place, width) }})
	for _, note := range review.FileNotes(f) {
		p.addWords(tui.Yellow, note)
	}
	digits := 3
	for _, h := range f.Hunks {
		digits = max(digits, len(strconv.Itoa(max(h.OldStart, h.NewStart)+len(h.Lines))))
	}
	for i, h := range f.Hunks {
		skipped := 0
		if i == 0 && len(p.files) == 1 && !p.unfolded && !p.hasRoom() { // so that the first screen gets to a change
			skipped = max(0, slices.IndexFunc(h.Lines, func(l git.PatchLine) bool { return l.Sign != ' ' })-1)
			p.folded = skipped > 0
		}
		if skipped == 0 && (i > 0 || h.Section != "") {
			gap := func(int) []string {
				return []string{tui.Paint(tui.Faint, fmt.Sprintf(" %*s   %s", digits, "⋮", syntax.Visible(h.Section)))}
			}
			p.lines = append(p.lines, line{draw: gap})
		}
		p.addHunk(&hunk{path: f.Path, lines: h.Lines, digits: digits}, skipped, h.OldStart+skipped, h.NewStart+skipped)
	}
}

// addHunk starts at one of a hunk's lines, which has those numbers.
func (p *page) addHunk(h *hunk, from, oldNumber, newNumber int) {
	p.lines = slices.Grow(p.lines, len(h.lines))
	for i := from; i < len(h.lines); i++ {
		l := h.lines[i]
		number := newNumber
		if l.Sign == '-' {
			number = oldNumber
		}
		p.lines = append(p.lines, line{hunk: h, index: i, number: number})
		if l.Unended && l.Sign != ' ' {
			p.addWords(tui.Faint, `\ no line feed at the end`)
		}
		if l.Sign != '+' {
			oldNumber++
		}
		if l.Sign != '-' {
			newNumber++
		}
	}
}

// drawHeading marks a file that a reason points at. A name that does not fit in the rule goes below it.
func (p *page) drawHeading(f git.FilePatch, place string, width int) []string {
	var facts []string
	switch {
	case f.Old.Mode == "":
		facts = append(facts, "new")
	case f.New.Mode == "":
		facts = append(facts, tui.Paint(tui.Red, "deleted"))
	}
	if f.Added > 0 {
		facts = append(facts, tui.Paint(tui.Green, fmt.Sprint("+", f.Added)))
	}
	if f.Deleted > 0 {
		facts = append(facts, tui.Paint(tui.Red, fmt.Sprint("-", f.Deleted)))
	}
	right := strings.Join(append(facts, tui.Paint(tui.Faint, place)), " ")
	name := syntax.Visible(f.Path)
	left := tui.Paint(tui.Bold, name)
	for _, reason := range p.item.Reasons {
		if slices.Contains(reason.Files, f.Path) {
			left = tui.Paint(reasonColour(reason), "! ") + left
			break
		}
	}
	if ansi.StringWidth(left+right)+6 <= width {
		return []string{ruleWith(width, left, right)}
	}
	rows := []string{ruleWith(width, "", right)}
	for _, row := range ui.WrapWords(name, width-2) {
		rows = append(rows, " "+tui.Paint(tui.Bold, row))
	}
	return rows
}
