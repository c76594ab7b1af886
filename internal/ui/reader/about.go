package reader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
	"autobuild/internal/text"
	"autobuild/internal/ui/tui"
	"autobuild/reaper/reasons"
)

// section is some paragraphs beside a label. Their text is not yet safe.
type section struct {
	label      string
	paragraphs []string
	bullet     string
	colour     ansi.Attr
	urgency    urgency
	group      int
	fromEnd    bool // its end says most, as in a program's output
}

// urgency says which sections keep their rows when there are too few for all.
type urgency int

const (
	always urgency = iota // it is never folded
	first
	second
	last
)

// quote is the bullet of words that are an agent's or a program's. It stands before every row.
const quote = "│ "

var asText = status.Lister(status.PlainList)

// sections is all that is said about an item. It may have the task as it was written, and the whole receipt.
func sections(it *review.Item, asWritten, wholeReceipt bool) (all []section) {
	var found []section
	for _, reason := range it.Reasons {
		s := section{paragraphs: []string{reason.Text}, bullet: "! ", colour: reasonColour(reason), urgency: first}
		if reason.Weight >= reasons.Grave {
			s.urgency = always
		}
		found = append(found, s)
	}
	groups := [][]section{found, whyItWaits(it), theTask(it, asWritten), theProof(it, wholeReceipt), theAgentsWord(it)}
	isBlank := func(s string) bool { return strings.TrimSpace(s) == "" }
	for n, group := range groups {
		for _, s := range group {
			s.group = n
			s.paragraphs = slices.DeleteFunc(slices.Clone(s.paragraphs), isBlank)
			if len(s.paragraphs) > 0 {
				all = append(all, s)
			}
		}
	}
	return all
}

func reasonColour(reason reasons.Reason) ansi.Attr {
	if reason.Weight >= reasons.Grave {
		return tui.Red
	}
	return tui.Yellow
}

func whyItWaits(it *review.Item) []section {
	why := section{label: "Why", paragraphs: []string{it.Reason}, colour: tui.Yellow, urgency: first}
	switch {
	case it.ReasonIsAgents() && it.Cause == store.Question:
		why.label, why.bullet = "Agent asks", quote
	case it.ReasonIsAgents():
		why.label, why.bullet = "Gave up", quote
	case it.Stage == review.InReview && it.Cause == "":
		why.colour = tui.Plain
	}
	var findings []string
	if it.StoppedByTests() {
		findings = asText.Findings(it.Inquiry.Findings)
	}
	unblocks := ""
	if len(it.Unblocks) > 0 {
		unblocks = text.Count(len(it.Unblocks), "task") + ": " + strings.Join(it.Unblocks, ", ")
	}
	where := ""
	if it.Stage == review.InReview {
		where = cmp.Or(it.PRURL, it.Branch)
	}
	return []section{
		why,
		{label: "Paths", paragraphs: []string{strings.Join(it.Files, ", ")}, urgency: first},
		{label: "Tests", paragraphs: findings, colour: tui.Yellow, urgency: first},
		{label: "Evidence", paragraphs: []string{it.Evidence}, bullet: quote, urgency: second, fromEnd: true},
		{label: "Unblocks", paragraphs: []string{unblocks}, urgency: last},
		{label: "Waits in", paragraphs: []string{where}, urgency: last},
	}
}

func theTask(it *review.Item, asWritten bool) []section {
	task := section{label: "Task", paragraphs: []string{it.Body}, urgency: second}
	notes := section{label: "You said", paragraphs: it.Notes, urgency: second}
	if asWritten {
		task.paragraphs = []string{it.Title, it.Body}
		return []section{task, notes}
	}
	wholeTask := backlog.Criteria("")[0]
	criteria := slices.DeleteFunc(backlog.Criteria(it.Body), func(c string) bool { return c == wholeTask })
	task.paragraphs = []string{withoutCriteria(it.Body, criteria)}
	if len(criteria) > 0 {
		task.urgency = last
	}
	return []section{task, {label: "Criteria", paragraphs: criteria, bullet: "• ", urgency: second}, notes}
}

var listMark = text.Pattern(`^\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?`)

// withoutCriteria is the rest of a task's text, without blank lines, or the heading above its criteria.
func withoutCriteria(body string, criteria []string) string {
	var kept []string
	inCriterion, found := false, false
	for line := range strings.Lines(body) {
		words := text.Line(listMark().ReplaceAllString(line, ""))
		if words == "" {
			continue
		}
		startsWith := func(criterion string) bool { return strings.HasPrefix(criterion, words) }
		holds := func(criterion string) bool { return strings.Contains(criterion, words) }
		startsOne := listMark().MatchString(line) && slices.ContainsFunc(criteria, startsWith)
		inCriterion = startsOne || inCriterion && slices.ContainsFunc(criteria, holds)
		if startsOne && !found && headsCriteria(kept) {
			kept = kept[:len(kept)-1]
		}
		found = found || startsOne
		if !inCriterion {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "")
}

// headsCriteria reports whether the last of some lines is a heading such as "Done when".
func headsCriteria(lines []string) bool {
	return len(lines) > 0 && backlog.Criteria(lines[len(lines)-1] + "- item")[0] == "item"
}

func theProof(it *review.Item, whole bool) []section {
	receipt := section{label: "Receipt", urgency: last}
	switch r := it.Receipt; {
	case r == nil:
	case whole:
		for _, fact := range asText.Receipt(r) {
			receipt.paragraphs = append(receipt.paragraphs, fact.Name+": "+fact.Value)
		}
	case len(r.Commands) > 0:
		receipt.paragraphs = []string{status.Brief(r) + " · " + asText(r.Commands, len(r.Commands))}
	default:
		receipt.paragraphs = []string{status.Brief(r)}
	}
	return []section{
		receipt,
		{label: "Shown", paragraphs: []string{strings.Join(it.Shown, "; ")}, urgency: last},
		{label: "Not shown", paragraphs: []string{strings.Join(it.NotShown, "; ")}, urgency: second},
	}
}

// theAgentsWord is quoted, since nothing has checked it.
func theAgentsWord(it *review.Item) []section {
	var summaries, files []string
	for _, earlier := range it.Earlier {
		summaries = append(summaries, earlier.Summary)
	}
	saysMore := len(it.Unmet)+len(it.Assumptions)+len(it.Attachments)+len(it.Filed) > 0 // which needs the label
	switch {
	case it.Summary != it.Reason && it.Summary != "":
		summaries = append(summaries, it.Summary)
	case saysMore:
		summaries = append(summaries, cmp.Or(it.Summary, "(no summary)"))
	}
	for _, f := range it.Attachments {
		where := "in the HTML report"
		if f.Type == "text/plain" {
			where = "git show " + git.Short(f.Blob)
		}
		files = append(files, fmt.Sprintf("%s (%s)", text.Line(f.Name), where))
	}
	quoted := func(label string, words []string, colour ansi.Attr, u urgency) section {
		return section{label: label, paragraphs: words, bullet: quote, colour: colour, urgency: u}
	}
	return []section{
		quoted("Agent says", summaries, tui.Plain, second),
		quoted("  unmet", it.Unmet, tui.Yellow, first),
		quoted("  assumed", it.Assumptions, tui.Plain, second),
		quoted("  attached", files, tui.Plain, last),
		quoted("  filed", it.Filed, tui.Plain, last),
	}
}
