package ui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog"
	"autobuild/internal/status/report"
	"autobuild/internal/text"
)

const (
	reportIndent = "      " // before the lines under a task's name
	reportWidth  = 80       // of a list of ids
)

// Report prints a report as text.
func (u *UI) Report(r *report.Report) {
	u.print(u.paint(bold, text.Line(r.Headline())) + u.paint(faint, " ("+r.Period()+")"))
	for _, notice := range r.Notices() {
		u.print(u.paint(yellow, notice))
	}
	if hint := r.Hint(); hint != "" {
		u.print(hint)
	}
	u.reportReadFirst(r.ReadFirst())
	u.reportSection("Needs you", r.NeedsYou, u.reportNeed)
	u.reportSection("In review", r.InReview, u.reportChange)
	u.reportSection("Landed", r.Landed, u.reportChange)
	u.reportSection("Nothing to change", r.Unchanged, u.reportChange)
	for _, section := range r.Others() {
		u.reportSection(section.Title, section.Entries, u.reportOther)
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
	u.reportGroups(r.Groups())
	u.heading("Totals")
	for _, f := range r.Figures() {
		u.print("  " + u.paint(faint, pad(f.Name, 14)) + f.Value)
	}
	u.command("\nTo read the work: ", r.ReviewCommand)
}

func (u *UI) reportReadFirst(entries []report.Entry) {
	if len(entries) > 0 {
		u.heading("Read first")
	}
	for _, e := range entries {
		u.print("  " + u.paint(red, shortLine("! "+e.ID+": "+e.Why()[0], 200)))
	}
}

// reportSection prints each entry's name, and below it what details has to say.
func (u *UI) reportSection(title string, entries []report.Entry, details func(report.Entry)) {
	if len(entries) > 0 {
		u.heading(title)
	}
	for _, e := range entries {
		colour := stateColour(e.State)
		if e.Grade != "" {
			colour = gradeColour(e.Grade)
		}
		name := u.paint(bold, text.Line(e.ID)) + suffix("  ", shortLine(e.Title, 200))
		u.print("  " + name + "  " + u.paint(colour, "["+e.Label()+"]"))
		details(e)
	}
}

func (u *UI) reportNeed(e report.Entry) {
	u.reportLines(plain, e.Reason)
	u.quote(reportIndent, text.LastLines(e.Evidence, report.EvidenceLines))
	u.reportWhy(e)
	u.reportLines(bold, e.Unblocking())
	u.reportFacts(e)
	u.command(reportIndent+"Next: ", e.Next)
	u.command(reportIndent+"Or:   ", e.Amend())
	u.command(reportIndent+"Or:   ", e.Close)
}

func (u *UI) reportChange(e report.Entry) {
	u.reportLines(yellow, e.Reason)
	u.reportWhy(e)
	u.reportLines(plain, e.Summary)
	u.reportLines(gradeColour(e.Grade), e.Proved())
	u.reportLines(yellow, e.Findings()...)
	if len(e.Reasons) == 0 {
		u.reportLines(faint, e.Showing())
	}
	u.reportFacts(e)
}

func (u *UI) reportOther(e report.Entry) {
	u.reportLines(plain, e.Reason)
	if e.State == backlog.StateTodo {
		u.quote(reportIndent, text.LastLines(e.Evidence, report.EvidenceLines))
	}
	u.reportLines(plain, e.Failures()...)
	u.reportFacts(e)
	if e.State == backlog.StateHeld {
		u.command(reportIndent+"To run it again: ", e.Next)
	}
}

func (u *UI) reportWhy(e report.Entry) {
	for _, why := range e.Why() {
		u.reportLines(yellow, "! "+why)
	}
}

func (u *UI) reportFacts(e report.Entry) {
	u.reportLines(faint, strings.TrimPrefix(e.Facts()+suffix(" · ", e.Where()), " · "))
}

func (u *UI) reportLines(colour ansi.Attr, lines ...string) {
	for _, line := range lines {
		if line != "" {
			u.print(reportIndent + u.paint(colour, shortLine(line, 600)))
		}
	}
}

// reportGroups fills each line with as many ids as fit.
func (u *UI) reportGroups(groups []report.Group) {
	if len(groups) > 0 {
		u.heading("Not started")
	}
	for _, g := range groups {
		u.print("  " + text.Count(len(g.Tasks), "task") + ", " + shortLine(g.Title, 600))
		names := g.Names()
		line := reportIndent + text.Line(names[0])
		for _, name := range names[1:] {
			if len(line)+len(", ,")+len(name) > reportWidth {
				u.print(line + ",")
				line = reportIndent + text.Line(name)
			} else {
				line += ", " + text.Line(name)
			}
		}
		u.print(line)
	}
}
