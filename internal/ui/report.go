package ui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/status"
	"autobuild/internal/status/report"
	"autobuild/internal/text"
)

// reportIndent goes before the lines under a task's name.
const reportIndent = "      "

// Report prints a report as text.
func (u *UI) Report(r *report.Report) {
	u.print(u.paint(bold, text.Line(r.Headline())) + u.paint(faint, " ("+r.Period()+")"))
	if r.Notice != "" {
		u.print(u.paint(yellow, r.Notice))
	}
	if len(r.NeedsYou) > 0 {
		u.heading("Needs you")
	}
	for _, d := range r.NeedsYou {
		u.reportTask(d.Row, stateColour(d.State), string(d.State))
		u.reportLine(plain, d.Reason)
		u.quote(reportIndent, text.LastLines(d.Evidence, report.EvidenceLines))
		u.command(reportIndent+"Next: ", d.Next)
		u.command(reportIndent+"Or:   ", d.Close)
	}
	u.reportChanges("In review", r.InReview)
	u.reportChanges("Landed", r.Landed)
	u.reportChanges("Nothing to change", r.Unchanged)
	if len(r.ByHand) > 0 {
		u.heading("Closed by hand")
	}
	for _, e := range r.ByHand {
		u.taskRows("  ", []status.Row{e.Row}, why)
	}
	if len(r.Flaky) > 0 {
		u.heading("Flaky checks")
	}
	for _, f := range r.Flaky {
		tasks := text.Head(strings.Join(f.Tasks, ", "), 200)
		u.Say("  %s  (failed, then passed, for %s)", text.Line(f.Check), tasks)
	}
	if r.Refused != nil {
		u.heading("Hosts that the sandbox refused")
		u.Say("  %s", text.Line(strings.Join(r.Refused.Hosts, ", ")))
		u.Say("  To allow them: %s", text.Line(r.Refused.Allow))
	}
	if len(r.Followups) > 0 {
		u.heading("Follow-ups")
		u.taskRows("  ", r.Followups, why)
	}
	u.heading("Totals")
	for _, f := range r.Figures() {
		u.print("  " + u.paint(faint, pad(f.Name, 14)) + f.Value)
	}
}

func (u *UI) reportChanges(title string, changes []report.Entry) {
	if len(changes) > 0 {
		u.heading(title)
	}
	for _, c := range changes {
		u.reportTask(c.Row, gradeColour(c.Grade), string(c.Grade))
		for _, why := range c.Why() {
			u.reportLine(yellow, why)
		}
		u.reportLine(plain, c.Summary)
		u.reportLine(gradeColour(c.Grade), c.Proved())
		for _, finding := range c.Findings() {
			u.reportLine(yellow, finding)
		}
		u.reportLine(faint, strings.TrimPrefix(c.Facts()+" · "+c.Where(), " · "))
	}
}

func (u *UI) reportTask(row status.Row, colour ansi.Attr, label string) {
	id := u.paint(bold, text.Line(row.ID))
	u.print("  " + id + "  " + shortLine(row.Title, 200) + "  " + u.paint(colour, "["+label+"]"))
}

func (u *UI) reportLine(colour ansi.Attr, s string) {
	if s != "" {
		u.print(reportIndent + u.paint(colour, shortLine(s, 600)))
	}
}
