package report

import (
	"cmp"
	"fmt"
	"slices"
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

// GitHub drops a job summary of over 1 MiB. From the first size on, a task gets only its name and cost.
// From the second on, tasks are only counted. What is left is room for the last row and the totals.
const (
	mostInFull = 640 << 10
	mostAtAll  = 900 << 10
)

// Markdown is the report as a CI job summary.
func (r *Report) Markdown() string {
	const (
		changesHead = "| Task | Why to read it | Summary | Receipt | Size, attempts, cost | Where |\n" +
			"|---|---|---|---|---|---|"
		readFirstHead = "| Task | Why |\n|---|---|"
		needsYouHead  = "Each has its cause, and the command to type. The one that unblocks most comes first."
		unchangedHead = "| Task | Why | Receipt | Attempts, cost |\n|---|---|---|---|"
		othersHead    = "| Task | State | Why | Size, attempts, cost | Where |\n|---|---|---|---|---|"
		flakyHead     = "| Check | Failed, then passed, for |\n|---|---|"
		followupsHead = "| Task | State | Title |\n|---|---|---|"
	)
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n\nautobuild report · %s.\n", prose(r.Headline()), r.Period())
	for _, notice := range append(r.Notices(), r.Hint()) {
		if notice != "" {
			fmt.Fprintf(&out, "\n%s\n", prose(notice))
		}
	}
	writeSection(&out, "Read first", readFirstHead, r.ReadFirst(), readFirstRow)
	writeEntries(&out, Section{"Needs you", r.NeedsYou}, needsYouHead, needsYouEntry)
	writeEntries(&out, Section{"In review", r.InReview}, changesHead, changeRow)
	writeEntries(&out, Section{"Landed", r.Landed}, changesHead, changeRow)
	writeEntries(&out, Section{"Nothing to change", r.Unchanged}, unchangedHead, unchangedRow)
	for _, section := range r.Others() {
		writeEntries(&out, section, othersHead, otherRow)
	}
	writeSection(&out, "Flaky checks", flakyHead, r.Flaky, flakyRow)
	if r.Refused != nil {
		fmt.Fprintf(&out, "\n## Hosts that the sandbox refused\n\n%s\n\nTo allow them: %s\n",
			prose(strings.Join(r.Refused.Hosts, ", ")), prose(r.Refused.Allow))
	}
	writeSection(&out, "Follow-ups", followupsHead, r.Followups, followupRow)
	writeGroups(&out, r.Groups())
	out.WriteString("\n## Totals\n\n")
	for _, f := range r.Figures() {
		fmt.Fprintf(&out, "- %s: %s\n", f.Name, prose(f.Value))
	}
	return out.String()
}

// writeSection writes nothing for no items.
func writeSection[T any](out *strings.Builder, title, head string, items []T, format func(T) string) {
	if len(items) > 0 {
		fmt.Fprintf(out, "\n## %s\n\n%s\n", title, head)
		writeWhatFits(out, items, format)
	}
}

func writeWhatFits[T any](out *strings.Builder, items []T, format func(T) string) {
	for i, item := range items {
		if out.Len() > mostAtAll {
			fmt.Fprintf(out, "\nAnd %d more; see `autobuild report`.\n", len(items)-i)
			return
		}
		out.WriteString(format(item))
	}
}

func writeEntries(out *strings.Builder, s Section, head string, inFull func(Entry) string) {
	writeSection(out, s.Title, head, s.Entries, func(e Entry) string {
		if out.Len() > mostInFull {
			return "\n- **" + prose(e.ID) + "** " + prose(e.spend()) + "\n"
		}
		return inFull(e)
	})
}

func writeGroups(out *strings.Builder, groups []Group) {
	if len(groups) == 0 {
		return
	}
	out.WriteString("\n## Not started\n\n")
	writeWhatFits(out, groups, func(g Group) string {
		names := g.Names()
		fmt.Fprintf(out, "- %s, %s: %s", text.Count(len(g.Tasks), "task"), prose(g.Title), prose(names[0]))
		writeWhatFits(out, names[1:], func(name string) string { return ", " + prose(name) })
		return "\n"
	})
}

func needsYouEntry(e Entry) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n### %s: %s\n\n", prose(e.ID), prose(e.Title))
	fmt.Fprintf(&out, "**%s**: %s\n", e.Label(), prose(e.Reason))
	evidence := text.LastLines(e.Evidence, EvidenceLines)
	if len(evidence) > 0 {
		out.WriteString("\n")
	}
	for _, line := range evidence {
		fmt.Fprintf(&out, "    | %s\n", line) // nothing can close an indented block, or start a line of a CI log
	}
	if facts := joinAny(proseOf(e.Unblocking(), e.Facts()), where(e)); facts != "" {
		fmt.Fprintf(&out, "\n%s\n", facts)
	}
	if why := proseOf(e.Why()...); why != "" {
		fmt.Fprintf(&out, "\nWhy to read it: %s\n", why)
	}
	fmt.Fprintf(&out, "\nNext:\n\n    %s\n", text.Line(e.Next))
	if amend := e.Amend(); amend != "" {
		fmt.Fprintf(&out, "\nOr:\n\n    %s\n", text.Line(amend))
	}
	if e.Close != "" {
		fmt.Fprintf(&out, "\nOr, if it needs no change:\n\n    %s\n", text.Line(e.Close))
	}
	return out.String()
}

// joinAny joins the parts that are not empty.
func joinAny(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " · ")
}

// proseOf makes one piece of prose of the first of some lines.
func proseOf(lines ...string) string {
	const most = 20
	var parts []string
	for _, line := range lines[:min(len(lines), most)] {
		parts = append(parts, prose(line))
	}
	return joinAny(parts...)
}

var plainURL = text.Pattern(`^https?://[\w.:/~%-]{1,400}$`)

// where makes a link of a pull request's address, which comes from the forge.
func where(e Entry) string {
	if plainURL().MatchString(e.PRURL) {
		return "<" + e.PRURL + ">"
	}
	return prose(e.Where())
}

func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func taskCell(e Entry) string { return "**" + prose(e.ID) + "** " + prose(e.Title) }

func readFirstRow(e Entry) string { return tableRow(prose(e.Title+" ("+e.ID+")"), prose(e.Why()[0])) }

func changeRow(e Entry) string {
	why := joinAny(prose(e.Reason), cmp.Or(proseOf(e.Why()...), prose(e.Showing())))
	receipt := joinAny(prose(e.Proved()), proseOf(e.Findings()...))
	return tableRow(taskCell(e), why, prose(e.Summary), receipt, prose(e.Facts()), where(e))
}

func unchangedRow(e Entry) string {
	return tableRow(taskCell(e), prose(e.Summary), prose(e.Proved()), prose(e.Facts()))
}

func otherRow(e Entry) string {
	why := joinAny(prose(e.Reason), proseOf(e.Failures()...))
	return tableRow(taskCell(e), e.Label(), why, prose(e.Facts()), where(e))
}

func flakyRow(f Flaky) string { return tableRow(prose(f.Check), prose(strings.Join(f.Tasks, ", "))) }

func followupRow(row status.Row) string {
	return tableRow(prose(row.ID), string(row.State), prose(row.Title))
}
