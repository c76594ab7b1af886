package ui

import (
	"fmt"
	"strings"

	"autobuild/internal/status/review"
	"autobuild/internal/syntax"
	"autobuild/internal/text"
)

// Review prints work to read, with at most so many lines of each diff.
func (u *UI) Review(items []*review.Item, patchLines int) {
	if len(items) == 0 {
		u.print("Nothing to review. To see what you have read: autobuild review --all")
		return
	}
	for i, it := range items {
		place := u.paint(faint, fmt.Sprintf("[%d/%d] ", i+1, len(items)))
		u.print(place + u.paint(bold, text.Line(it.ID)+"  "+shortLine(it.Title, 200)))
		u.reviewFacts(it)
		u.reviewTexts(it)
		u.reviewPatch(it, patchLines)
		u.print("")
	}
	u.command("To mark work as read: ", items[0].Flags.Command("review --accept ID..."))
	u.command("To have it changed:   ", items[0].Flags.Command(`amend ID "what to change"`))
}

// reviewFacts prints what autobuild itself knows of an item.
func (u *UI) reviewFacts(it *review.Item) {
	u.field("state", stateColour(it.State), string(it.State)+suffix(": ", it.Reason))
	for _, reason := range it.Reasons {
		u.field(string(reason.Kind), yellow, reason.Text)
	}
	u.field("shown", plain, strings.Join(it.Shown, "\n"))
	u.field("not shown", plain, strings.Join(it.NotShown, "\n"))
	u.field("unblocks", plain, text.List(it.Unblocks))
	u.field("pull request", plain, it.PRURL)
	u.field("next", cyan, it.Next)
	if it.Receipt != nil {
		u.receipt(it.Receipt)
	}
	const evidenceLines = 12
	if lines := text.LastLines(it.Evidence, evidenceLines); len(lines) > 0 {
		u.heading("What failed")
		u.quote("  ", lines)
	}
}

// reviewTexts prints what was asked for, and what the agent says that it did.
func (u *UI) reviewTexts(it *review.Item) {
	u.passage("Task", it.Body)
	u.passage("Your notes", strings.Join(it.Notes, "\n"))
	var words []string
	for _, earlier := range it.Earlier {
		words = append(words, earlier.Summary)
	}
	words = append(words, it.Summary)
	for _, criterion := range it.Unmet {
		words = append(words, "Unmet: "+criterion)
	}
	for _, assumption := range it.Assumptions {
		words = append(words, "Assumed: "+assumption)
	}
	for _, file := range it.Attachments {
		words = append(words, "Evidence, in the HTML report: "+file.Name)
	}
	u.passage("In the agent's own words", strings.Join(words, "\n"))
}

// passage quotes some text under a heading, unless there is none.
func (u *UI) passage(heading, words string) {
	if words = strings.TrimSpace(words); words != "" {
		u.heading(heading)
		u.quote("  ", strings.Split(words, "\n"))
	}
}

func (u *UI) reviewPatch(it *review.Item, lines int) {
	patch, omitted := it.Patch(lines)
	if patch == "" {
		return
	}
	u.heading("Diff")
	for line := range strings.Lines(patch) {
		u.print(u.paint(hunkColour(line), visibleCode(strings.TrimSuffix(line, "\n"))))
	}
	if omitted > 0 {
		u.command("To see "+text.Count(omitted, "more line")+": ", it.Command("review"))
	}
}

// visibleCode makes a line safe to print, drops nothing from it, and keeps its tabs.
func visibleCode(line string) string {
	cells := strings.Split(line, "\t")
	for i, cell := range cells {
		cells[i] = syntax.Visible(cell)
	}
	return strings.Join(cells, "\t")
}

// StillOpen says what is left to do about work that has been read, and has not landed.
func (u *UI) StillOpen(items []*review.Item) {
	for _, it := range items {
		if it.Stage != review.Landed {
			u.Say("%s is still %s%s", it.ID, it.State, suffix(": ", text.Line(it.Next+" "+it.PRURL)))
		}
	}
}
