package ui

import (
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"autobuild/internal/status/review"
	"autobuild/internal/syntax"
	"autobuild/internal/text"
)

// reviewPrinter wraps long lines itself, since a row that the terminal wraps could pass for a line of autobuild's.
type reviewPrinter struct {
	*UI
	width int // 0 in a pipe, where each line stays whole
}

// Review prints work to read, with at most so many lines of each diff. command is the one that lists this work.
func (u *UI) Review(items []*review.Item, patchLines int, command string) {
	if len(items) == 0 {
		u.command("Nothing to review. To see what you have read: ", command+" --all")
		return
	}
	r := reviewPrinter{UI: u}
	if file, ok := u.Out.(*os.File); ok {
		r.width, _, _ = term.GetSize(int(file.Fd())) // a pipe has none
	}
	for i, it := range items {
		place := u.paint(faint, fmt.Sprintf("[%d/%d] ", i+1, len(items)))
		u.print(place + u.paint(bold, syntax.Visible(it.ID+"  "+shortLine(it.Title, 200))))
		r.facts(it)
		r.texts(it)
		if omitted := r.patch(it, patchLines); omitted > 0 {
			u.command("To see "+text.Count(omitted, "more line")+": ", it.Command("review"))
		}
		u.print("")
	}
	u.command("To mark work as read: ", items[0].Flags.Command("review --accept ID..."))
	u.command("To have it changed:   ", items[0].Flags.Command(`amend ID "what to change"`))
}

// facts prints what autobuild itself knows of an item.
func (r reviewPrinter) facts(it *review.Item) {
	state := string(it.State)
	if !it.ReasonIsAgents() {
		state += suffix(": ", it.Reason)
	}
	r.fact("state", stateColour(it.State), state)
	for _, reason := range it.Reasons {
		r.fact(string(reason.Kind), yellow, reason.Text)
	}
	r.fact("paths", plain, it.Files...)
	if it.StoppedByTests() {
		r.fact("tests", yellow, asText.Findings(it.Inquiry.Findings)...)
	}
	r.fact("shown", plain, it.Shown...)
	r.fact("not shown", plain, it.NotShown...)
	r.fact("unblocks", plain, text.List(it.Unblocks))
	r.fact("follow-ups", plain, it.Filed...)
	r.field("pull request", plain, it.PRURL) // these two are to be copied, so stay whole
	r.field("next", cyan, it.Next)
	if it.Receipt != nil {
		r.receiptWith(it.Receipt, func(label string, colour ansi.Attr, value string) { r.fact(label, colour, value) })
	}
}

// fact prints some values beside a label, each from a new line.
func (r reviewPrinter) fact(label string, colour ansi.Attr, values ...string) {
	const indent = 16
	var rows []string
	for _, value := range values {
		rows = append(rows, r.wrap(syntax.Visible(text.Line(value)), indent)...)
	}
	r.field(label, colour, strings.Join(rows, "\n"))
}

// wrap breaks a safe line that follows so many columns, at blanks where it can.
func (r reviewPrinter) wrap(line string, indent int) []string {
	if r.width <= indent {
		return []string{line}
	}
	return WrapWords(line, r.width-indent)
}

// WrapWords breaks safe text at blanks where it can. It gives at least one row.
func WrapWords(s string, width int) []string {
	width = max(2, width)
	return strings.Split(ansi.Hardwrap(ansi.Wrap(s, width, ""), width, true), "\n")
}

// texts prints what stopped the work, what was asked for, and what the agent says that it did.
func (r reviewPrinter) texts(it *review.Item) {
	var summaries, files []string
	for _, earlier := range it.Earlier {
		summaries = append(summaries, earlier.Summary)
	}
	if it.ReasonIsAgents() {
		r.passage("Why the agent stopped, in its own words", it.Reason)
	}
	if !it.ReasonIsAgents() || it.Summary != it.Reason {
		summaries = append(summaries, it.Summary)
	}
	for _, file := range it.Attachments {
		files = append(files, file.Name)
	}
	r.passage("What failed", it.Evidence)
	r.passage("Task", it.Body)
	r.passage("Your notes", it.Notes...)
	r.passage("In the agent's own words", summaries...)
	r.passage("What it says is unmet", it.Unmet...)
	r.passage("What it assumed", it.Assumptions...)
	r.passage("Its evidence, which is in the HTML report", files...)
}

// passage quotes some paragraphs under a heading, unless they are blank.
func (r reviewPrinter) passage(heading string, paragraphs ...string) {
	const indent = 4
	words := strings.TrimSpace(text.Plain(text.Redact(strings.Join(paragraphs, "\n"))))
	if words == "" {
		return
	}
	r.heading(heading)
	for line := range strings.SplitSeq(words, "\n") {
		r.quote("  ", r.wrap(r.visible(line), indent))
	}
}

// patch prints the first lines of an item's diff, and counts the rest.
func (r reviewPrinter) patch(it *review.Item, lines int) (omitted int) {
	patch, omitted := it.Patch(lines)
	if patch != "" {
		r.heading("Diff")
	}
	for line := range strings.Lines(patch) {
		rows := []string{r.visible(strings.TrimSuffix(line, "\n"))}
		if r.width > 0 && ansi.StringWidth(rows[0]) > r.width {
			rows = strings.Split(ansi.Hardwrap(rows[0], max(2, r.width-2), true), "\n")
		}
		r.print(r.paint(hunkColour(line), strings.Join(rows, "\n"+line[:1]+"↪")))
	}
	return omitted
}

// visible makes a line safe to print, and drops nothing from it. In a pipe it keeps its tabs.
func (r reviewPrinter) visible(line string) string {
	tab := "\t"
	if r.width > 0 {
		tab = "    "
	}
	cells := strings.Split(line, "\t")
	for i, cell := range cells {
		cells[i] = syntax.Visible(cell)
	}
	return strings.Join(cells, tab)
}

// StillOpen says what is left to do about work that has been read, and has not landed.
func (u *UI) StillOpen(items []*review.Item) {
	for _, it := range items {
		if it.Stage != review.Landed {
			u.Say("%s is still %s%s", it.ID, it.State, suffix(": ", text.Line(it.Next+" "+it.PRURL)))
		}
	}
}
