package ui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// asText words receipts for a terminal.
var asText = status.Lister(status.PlainList)

// receipt prints what was proved of a task's work.
func (u *UI) receipt(r *store.Receipt) { u.receiptWith(r, u.field) }

func (u *UI) receiptWith(r *store.Receipt, field func(label string, colour ansi.Attr, value string)) {
	u.heading("Receipt")
	colours := map[string]ansi.Attr{"Grade": gradeColour(r.Grade), "Finding": yellow, "Removed": yellow}
	for _, fact := range asText.Receipt(r) {
		field(strings.ToLower(fact.Name), colours[fact.Name], fact.Value)
	}
}

func gradeColour(grade store.Grade) ansi.Attr {
	switch grade {
	case store.Tested:
		return green
	case store.Unchecked:
		return yellow
	}
	return plain
}

// weakenedTests names the tests that stopped a task's work, and prints all of the evidence.
func (u *UI) weakenedTests(inquiry *store.Inquiry, evidence string) {
	u.heading("What it does to base's tests")
	for _, finding := range asText.Findings(inquiry.Findings) {
		u.print("  " + u.paint(yellow, finding))
	}
	lines := text.LastLines(evidence, strings.Count(evidence, "\n")+1)
	if len(lines) > 0 {
		u.print("")
	}
	for _, line := range lines {
		u.print("  " + u.paint(faint, "│ ") + u.paint(hunkColour(line), line))
	}
}

func hunkColour(line string) ansi.Attr {
	switch {
	case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
		return plain
	case strings.HasPrefix(line, "-"):
		return red
	case strings.HasPrefix(line, "+"):
		return green
	}
	return plain
}

// inquiries prints each answer to the question whether a task asks for what its work does to base's tests.
func (u *UI) inquiries(all []status.Verification) {
	for _, v := range all {
		answer := u.paint(outcomeColour(v.Outcome), v.Answer()) + suffix(": ", shortLine(v.Reason, 160))
		if v.Approved {
			answer += "; you approved it"
		}
		u.historyLine(v.Session, v.Start, v.End.Sub(v.Start), text.Spend(v.CostUSD, v.Estimate, v.Unpriced), answer)
		for _, finding := range asText.Findings(v.Findings) {
			u.print("     " + finding)
		}
	}
}
