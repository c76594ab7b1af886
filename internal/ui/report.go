package ui

import (
	"strings"

	"autobuild/internal/status"
	"autobuild/internal/status/report"
	"autobuild/internal/text"
)

// Report prints a report as text.
func (u *UI) Report(r *report.Report) {
	paint := u.outColour.paint
	line := func(colour, s string) {
		if s != "" {
			u.print("      " + paint(colour, text.Head(text.Line(s), 600)))
		}
	}
	name := func(row status.Row, colour, label string) {
		u.print("  " + paint(bold, text.Line(row.ID)) + "  " + text.Head(text.Line(row.Title), 200) + "  " + paint(colour, "["+label+"]"))
	}
	section := func(title string, n int) {
		if n > 0 {
			u.heading(title)
		}
	}
	u.print(paint(bold, text.Line(r.Headline())) + paint(faint, " ("+r.Period()+")"))
	if r.Notice != "" {
		u.print(paint(yellow, r.Notice))
	}
	section("Needs you", len(r.NeedsYou))
	for _, d := range r.NeedsYou {
		name(d.Row, stateColour(d.State), string(d.State))
		line("", d.Reason)
		u.quote("      ", text.LastLines(d.Evidence, report.EvidenceLines))
		u.command("      Next: ", d.Next)
	}
	changes := func(title string, all []report.Change) {
		section(title+", riskiest first", len(all))
		for _, c := range all {
			risk := strings.TrimSuffix(c.Risk.Level+" risk: "+strings.Join(c.Risk.Reasons, ", "), ": ")
			name(c.Row, map[string]string{"low": faint, "medium": yellow, "high": red}[c.Risk.Level], risk)
			line("", c.Summary)
			line(faint, c.Facts()+" · "+c.Where())
		}
	}
	changes("In review", r.InReview)
	changes("Landed", r.Landed)
	section("Flaky checks", len(r.Flaky))
	for _, f := range r.Flaky {
		u.Say("  %s  (failed, then passed, for %s)", text.Line(f.Check), text.Head(strings.Join(f.Tasks, ", "), 200))
	}
	section("Follow-ups", len(r.Followups))
	u.rows("  ", r.Followups, why)
	u.heading("Totals")
	for _, f := range r.Figures() {
		u.print("  " + paint(faint, pad(f.Name, 14)) + f.Value)
	}
}
