package report

import (
	"fmt"
	"strings"

	"autobuild/internal/status"
	"autobuild/internal/text"
)

// EvidenceLines is how much of a failure a report quotes.
const EvidenceLines = 12

// wordJoiner cannot be seen, and keeps a forge from making a link of the text around it.
const wordJoiner = "\u2060"

// prose makes s plain words in Markdown: no markup, link, mention or table cell comes of it.
func prose(s string) string {
	s = text.Head(text.Line(s), 400)
	s = strings.ReplaceAll(s, "www.", "www"+wordJoiner+".")
	var out strings.Builder
	for _, r := range s {
		if strings.ContainsRune("\\`*_[]<>|&~$!:", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		if r == '@' || r == '#' {
			out.WriteString(wordJoiner)
		}
	}
	return out.String()
}

// Markdown is the report as a CI job summary. It leaves out rows to stay under GitHub's limit of 1 MiB.
func (r *Report) Markdown() string {
	const (
		changesHead   = "| Reasons | Task | Summary | Receipt | Size, attempts, cost | Where |\n|---|---|---|---|---|---|"
		unchangedHead = "| Task | Why | Receipt | Attempts, cost |\n|---|---|---|---|"
		byHandHead    = "| Task | Note |\n|---|---|"
		flakyHead     = "| Check | Failed, then passed, for |\n|---|---|"
		followupsHead = "| Task | State | Title |\n|---|---|---|"
	)
	var out strings.Builder
	subtitle := strings.TrimSpace("autobuild report · " + r.Period() + ". " + prose(r.Notice))
	fmt.Fprintf(&out, "# %s\n\n%s\n", prose(r.Headline()), subtitle)
	writeSection(&out, "Needs you", "Each has its cause, and the command to type.", r.NeedsYou, needsYouEntry)
	writeSection(&out, "In review", changesHead, r.InReview, changeRow)
	writeSection(&out, "Landed", changesHead, r.Landed, changeRow)
	writeSection(&out, "Nothing to change", unchangedHead, r.Unchanged, unchangedRow)
	writeSection(&out, "Closed by hand, not checked", byHandHead, r.ByHand, byHandRow)
	writeSection(&out, "Flaky checks", flakyHead, r.Flaky, flakyRow)
	if r.Refused != nil {
		fmt.Fprintf(&out, "\n## Hosts that the sandbox refused\n\n%s\n\nTo allow them: %s\n",
			prose(strings.Join(r.Refused.Hosts, ", ")), prose(r.Refused.Allow))
	}
	writeSection(&out, "Follow-ups", followupsHead, r.Followups, followupRow)
	out.WriteString("\n## Totals\n\n")
	for _, f := range r.Figures() {
		fmt.Fprintf(&out, "- %s: %s\n", f.Name, prose(f.Value))
	}
	return out.String()
}

// writeSection writes as many of the items as fit in a section's share of the limit. With none it writes nothing.
func writeSection[T any](out *strings.Builder, title, head string, items []T, format func(T) string) {
	const sectionBytes = 140 << 10 // there are seven sections
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(out, "\n## %s\n\n%s\n", title, head)
	start := out.Len()
	for i, item := range items {
		if out.Len()-start > sectionBytes {
			fmt.Fprintf(out, "\nAnd %d more; see `autobuild report`.\n", len(items)-i)
			return
		}
		out.WriteString(format(item))
	}
}

func needsYouEntry(d Entry) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n### %s: %s\n\n", prose(d.ID), prose(d.Title))
	fmt.Fprintf(&out, "**%s**: %s\n\n", d.State, prose(d.Reason))
	for _, line := range text.LastLines(d.Evidence, EvidenceLines) {
		fmt.Fprintf(&out, "    | %s\n", line) // nothing can close an indented block, or start a line of a CI log
	}
	fmt.Fprintf(&out, "\nNext:\n\n    %s\n", text.Line(d.Next))
	if d.Close != "" {
		fmt.Fprintf(&out, "\nOr, if it needs no change:\n\n    %s\n", text.Line(d.Close))
	}
	return out.String()
}

func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func changeRow(c Entry) string {
	reasons := prose(strings.Join(c.Why(), "; "))
	task := "**" + prose(c.ID) + "** " + prose(c.Title)
	receipt := prose(c.Proved())
	for _, finding := range c.Findings() {
		receipt += " · " + prose(finding)
	}
	return tableRow(reasons, task, prose(c.Summary), receipt, prose(c.Facts()), prose(c.Where()))
}

func unchangedRow(c Entry) string {
	return tableRow("**"+prose(c.ID)+"** "+prose(c.Title), prose(c.Summary), prose(c.Proved()), prose(c.Facts()))
}

func byHandRow(row Entry) string {
	return tableRow("**"+prose(row.ID)+"** "+prose(row.Title), prose(row.Task.ClosingNote))
}

func flakyRow(f Flaky) string { return tableRow(prose(f.Check), prose(strings.Join(f.Tasks, ", "))) }

func followupRow(row status.Row) string {
	return tableRow(prose(row.ID), string(row.State), prose(row.Title))
}
