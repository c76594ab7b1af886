package backlog

import (
	"regexp"
	"strings"

	"autobuild/internal/text"
)

// wholeTask is the criterion of a task whose own are missing, too many to answer one by one, or not all certain.
const wholeTask = "The work does all that the task's title and text ask for."

const maxCriteria = 60

// Criteria lists the items under a task's "Acceptance criteria" or "Done when", and under the
// headings below that. An item takes in what is indented below it.
//
// It goes by lines, since people do not write CommonMark. A Markdown parser takes a
// label such as "Out of scope:" that follows a list with no blank line for part of its last item.
func Criteria(body string) []string {
	r := newCriteriaReader()
	lines := strings.Split(body+"\n", "\n")
	for i, line := range lines[:len(lines)-1] {
		r.read(strings.TrimRight(line, " \t\r"), lines[i+1])
	}
	if len(r.found) == 0 || len(r.found) > maxCriteria {
		return []string{wholeTask}
	}
	for i, criterion := range r.found {
		r.found[i] = text.Head(text.Line(criterion), 600)
	}
	if r.unsure {
		return append(r.found, wholeTask)
	}
	return r.found
}

const noItem = -1

type criteriaReader struct {
	title, aside, item, rule *regexp.Regexp

	found  []string
	unsure bool   // some criteria may have been missed
	inList bool   // items are criteria here
	fence  string // that opened the code block, if it is in one
	indent int    // of the last item in this list, or noItem
	depth  int    // the level of the heading that the criteria are under, or 0
}

func newCriteriaReader() *criteriaReader {
	const (
		titles = `acceptance( criteria)?|criteria|done when|definition of done`
		asides = `out.of.scope|non.goals?|not|notes?|hints?|optional|later|nice.to.have`
	)
	return &criteriaReader{
		title:  regexp.MustCompile(`(?i)^[#*_\s]*(` + titles + `)( *\(.*\))?[#*_:\s]*$`),
		aside:  regexp.MustCompile(`(?i)^[#*_\s]*(` + asides + `)\b`),
		item:   regexp.MustCompile(`^(\s*)(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(.*)`),
		rule:   regexp.MustCompile(`^ {0,3}([-*_=] *){3,}$`),
		indent: noItem,
	}
}

func (r *criteriaReader) read(line, next string) {
	words := strings.TrimSpace(line)
	r.followFence(words)
	if words == "" || strings.HasPrefix(words, "<!--") {
		return
	}
	if r.fence != "" {
		r.continueItem(line)
		return
	}
	if r.rule.MatchString(line) {
		return
	}
	item := r.item.FindStringSubmatch(line)
	level := headingLevel(line, next, item != nil)
	switch {
	case r.title.MatchString(line):
		r.inList, r.indent, r.depth = true, noItem, level
	case level > 0:
		r.enterSection(line, level)
	case r.inList:
		r.readListLine(line, item)
	}
}

func (r *criteriaReader) followFence(words string) {
	opens := strings.HasPrefix(words, "```") || strings.HasPrefix(words, "~~~")
	if r.fence == "" && opens {
		r.fence = strings.TrimSuffix(words, strings.TrimLeft(words, words[:1]))
	} else if strings.HasPrefix(words, r.fence) { // a shorter one is inside it
		r.fence = ""
	}
}

// enterSection reads a heading. Those below the criteria's own hold criteria too, unless they say otherwise.
func (r *criteriaReader) enterSection(heading string, level int) {
	if level <= r.depth {
		r.depth = 0
	}
	underCriteria := r.depth > 0 && (r.inList || level == r.depth+1)
	r.inList = underCriteria && !r.aside.MatchString(heading)
	r.indent = noItem
}

// readListLine reads a line among the criteria. item is its indent and its text, if it is a list item.
func (r *criteriaReader) readListLine(line string, item []string) {
	if item != nil && (r.indent == noItem || len(item[1]) <= r.indent) {
		r.found = append(r.found, item[2])
		r.indent = len(item[1])
		return
	}
	if r.continueItem(line) {
		return
	}
	isLabel := strings.HasSuffix(strings.TrimRight(line, "*_"), ":")
	if isLabel && r.indent != noItem { // what follows may be more criteria, or anything else
		r.inList = false
		r.unsure = r.unsure || !r.aside.MatchString(line)
	}
}

// continueItem adds an indented line to the item above it, and reports whether it did.
func (r *criteriaReader) continueItem(line string) bool {
	words := strings.TrimSpace(line)
	if !r.inList || r.indent == noItem || words == line {
		return false
	}
	r.found[len(r.found)-1] += " " + words
	return true
}

// headingLevel is 0 for a line that is no heading.
func headingLevel(line, next string, isItem bool) int {
	if marks := len(line) - len(strings.TrimLeft(line, "#")); marks > 0 {
		return marks
	}
	underline := strings.TrimSpace(next)
	isIndented := strings.TrimLeft(line, " \t") != line
	switch {
	case isItem || isIndented || len(underline) < 3:
		return 0
	case strings.Trim(underline, "=") == "":
		return 1
	case strings.Trim(underline, "-") == "":
		return 2
	}
	return 0
}
