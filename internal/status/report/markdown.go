package report

import (
	"fmt"
	"strings"

	"autobuild/internal/text"
)

// EvidenceLines is how much of a failure a report quotes.
const EvidenceLines = 12

// prose makes s plain words in Markdown: no markup, link, mention or table cell comes of it.
func prose(s string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text.Head(text.Line(s), 400), "www.", "www\u2060.") {
		if strings.ContainsRune("\\`*_[]<>|&~$!:", r) {
			out.WriteByte('\\')
		}
		if out.WriteRune(r); r == '@' || r == '#' {
			out.WriteRune('\u2060')
		}
	}
	return out.String()
}

// Markdown is the report as a CI job summary. It leaves out rows to stay under GitHub's limit of 1 MiB.
func (r *Report) Markdown() string {
	const sectionBytes = 180 << 10
	var out strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	section := func(title, head string, n int, row func(int)) {
		if n > 0 {
			say("\n## %s\n\n%s", title, head)
		}
		for i, start := 0, out.Len(); i < n; i++ {
			if out.Len()-start > sectionBytes {
				say("\nAnd %d more; see `autobuild report`.", n-i)
				return
			}
			row(i)
		}
	}
	say("# %s\n\n%s", prose(r.Headline()), strings.TrimSpace("autobuild report · "+r.Period()+". "+prose(r.Notice)))
	section("Needs you", "Each has its cause, and the command to type.", len(r.NeedsYou), func(i int) {
		d := r.NeedsYou[i]
		say("\n### %s: %s\n\n**%s**: %s\n", prose(d.ID), prose(d.Title), d.State, prose(d.Reason))
		for _, line := range text.LastLines(d.Evidence, EvidenceLines) {
			say("    | %s", line) // nothing can close an indented block, or start a line of a CI log
		}
		say("\nNext:\n\n    %s", text.Line(d.Next))
	})
	changes := func(title string, all []Change) {
		section(title+", riskiest first", "| Risk | Task | Summary | Size, attempts, cost | Where |\n|---|---|---|---|---|", len(all), func(i int) {
			c := all[i]
			say("| **%s** %s | **%s** %s | %s | %s | %s |", c.Risk.Level, strings.Join(c.Risk.Reasons, ", "),
				prose(c.ID), prose(c.Title), prose(c.Summary), prose(c.Facts()), prose(c.Where()))
		})
	}
	changes("In review", r.InReview)
	changes("Landed", r.Landed)
	section("Flaky checks", "| Check | Failed, then passed, for |\n|---|---|", len(r.Flaky), func(i int) {
		say("| %s | %s |", prose(r.Flaky[i].Check), prose(strings.Join(r.Flaky[i].Tasks, ", ")))
	})
	section("Follow-ups", "| Task | State | Title |\n|---|---|---|", len(r.Followups), func(i int) {
		say("| %s | %s | %s |", prose(r.Followups[i].ID), r.Followups[i].State, prose(r.Followups[i].Title))
	})
	say("\n## Totals\n")
	for _, f := range r.Figures() {
		say("- %s: %s", f.Name, prose(f.Value))
	}
	say("\n%s", RiskRule)
	return out.String()
}
