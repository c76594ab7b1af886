package page

import (
	"fmt"
	"html"
	"html/template"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"autobuild/internal/git"
	"autobuild/internal/syntax"
	"autobuild/internal/text"
)

// rows are a file's lines and the headings of its hunks.
type rows struct {
	First, Rest template.HTML
	Cut         bool // something is left out
}

// colouringTime is when the rest of a page goes without colours. Some files take a lexer seconds for each hunk.
const colouringTime = 15 * time.Second

// drawDiffs uses every core, since colouring is nearly all the work of writing a page.
func drawDiffs(all []*work, colourUntil time.Time) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, w := range all {
		for _, c := range w.Changes {
			for _, f := range c.Listed() {
				group.Go(func() error {
					f.Rows = f.draw(colourUntil)
					return nil
				})
			}
		}
	}
	_ = group.Wait() // none fails
}

// draw gives the lines that there is room for.
func (f *file) draw(colourUntil time.Time) rows {
	var all []string
	language := f.Path
	cut := false
	leftOut := 0 // since the last row
	noteLeftOut := func() {
		if leftOut > 0 {
			all = append(all, noteRow("gap", text.Count(leftOut, "line")+" left out"))
			cut = true
		}
		leftOut = 0
	}
	for i, hunk := range f.Hunks {
		if time.Now().After(colourUntil) {
			language = ""
		}
		fits := linesThatFit(hunk.Lines, f.room.parts[i].got)
		if fits > 0 {
			noteLeftOut()
			all = append(all, hunkRows(language, hunk, fits)...)
		}
		leftOut += len(hunk.Lines) - fits
		cut = cut || slices.ContainsFunc(hunk.Lines[:fits], func(l git.PatchLine) bool { return len(l.Text) > longest })
	}
	noteLeftOut()
	if len(all) < 2*firstRows {
		return rows{First: join(all), Cut: cut}
	}
	return rows{First: join(all[:firstRows]), Rest: join(all[firstRows:]), Cut: cut}
}

func join(rows []string) template.HTML { return template.HTML(strings.Join(rows, "")) }

func linesThatFit(lines []git.PatchLine, room int) int {
	for i, line := range lines {
		room -= weigh(line)
		if room < 0 {
			return i
		}
	}
	return len(lines)
}

// hunkRows gives a hunk's heading and its first n lines. A deleted line has its old number, and any other its new one.
func hunkRows(path string, hunk git.Hunk, n int) (all []string) {
	if max(hunk.OldStart, hunk.NewStart) > 1 {
		all = append(all, noteRow("hunk", name(hunk.Section)))
	}
	lines := slices.Concat(syntax.Blocks(hunk.Lines)...)[:n] // masked before any cut, which could halve a secret
	for i, line := range lines {
		lines[i].Text = text.Head(line.Text, longest)
	}
	oldNumber, newNumber := hunk.OldStart, hunk.NewStart
	for i, tokens := range syntax.Lines(path, lines) {
		switch lines[i].Sign {
		case '+':
			all = append(all, lineRow("ins", newNumber, tokens))
			newNumber++
		case '-':
			all = append(all, lineRow("del", oldNumber, tokens))
			oldNumber++
		default:
			all = append(all, lineRow("div", newNumber, tokens))
			oldNumber++
			newNumber++
		}
	}
	return all
}

// lineRow and noteRow write their own HTML, which is many times faster than a template.
func lineRow(element string, number int, tokens []syntax.Token) string {
	const mostTokens = 60 // more is data, whose colours would take ten times its own room
	var row strings.Builder
	fmt.Fprintf(&row, `<%s data-n="%d">`, element, number)
	for _, token := range tokens {
		words := html.EscapeString(token.Text)
		if token.Class == syntax.Hidden || token.Class != syntax.Plain && len(tokens) <= mostTokens {
			words = `<b class="` + string(token.Class) + `">` + words + "</b>"
		}
		row.WriteString(words)
	}
	return row.String() + "</" + element + ">\n"
}

func noteRow(class, words string) string {
	return `<p class="` + class + `">` + html.EscapeString(words) + "</p>\n"
}
