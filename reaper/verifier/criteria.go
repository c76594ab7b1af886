package verifier

import (
	"regexp"
	"strings"

	"autobuild/internal/text"
)

// wholeTask is the criterion of a task whose own are missing, too many to answer one by one, or not all certain.
const wholeTask = "The work does all that the task's title and text ask for."

const maxCriteria = 60

// criteria lists the items under a task's "Acceptance criteria" or "Done when", and under the
// headings below that. An item takes in what is indented below it.
func criteria(body string) (found []string) {
	var (
		title = regexp.MustCompile(`(?i)^[#*_\s]*(acceptance( criteria)?|criteria|done when|definition of done)( *\(.*\))?[#*_:\s]*$`)
		aside = regexp.MustCompile(`(?i)^[#*_\s]*(out.of.scope|non.goals?|not|notes?|hints?|optional|later|nice.to.have)\b`)
		item  = regexp.MustCompile(`^(\s*)(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(.*)`)
		rule  = regexp.MustCompile(`^ {0,3}([-*_=] *){3,}$`)
	)
	lines := strings.Split(body+"\n", "\n")
	inList, fence, doubt, indent, depth := false, "", false, -1, 0
	for i, line := range lines[:len(lines)-1] {
		line = strings.TrimRight(line, " \t\r")
		words, parts := strings.TrimSpace(line), item.FindStringSubmatch(line)
		if fence == "" && (strings.HasPrefix(words, "```") || strings.HasPrefix(words, "~~~")) {
			fence = strings.TrimSuffix(words, strings.TrimLeft(words, words[:1]))
		} else if strings.HasPrefix(words, fence) { // a shorter one is inside it
			fence = ""
		}
		fenced := fence != ""
		level := headingLevel(line, lines[i+1], parts != nil)
		switch {
		case words == "" || strings.HasPrefix(words, "<!--") || !fenced && rule.MatchString(line):
		case !fenced && title.MatchString(line):
			inList, indent, depth = true, -1, level
		case !fenced && level > 0:
			if level <= depth {
				depth = 0
			}
			inList, indent = depth > 0 && !aside.MatchString(line) && (inList || level == depth+1), -1
		case !inList:
		case !fenced && parts != nil && (indent < 0 || len(parts[1]) <= indent):
			found, indent = append(found, parts[2]), len(parts[1])
		case indent >= 0 && words != line:
			found[len(found)-1] += " " + words
		case !fenced && indent >= 0 && strings.HasSuffix(strings.TrimRight(line, "*_"), ":"):
			// What follows a label may be more criteria, or anything else.
			inList, doubt = false, doubt || !aside.MatchString(line)
		}
	}
	if len(found) > maxCriteria {
		found = nil
	}
	for i := range found {
		found[i] = text.Head(text.Line(found[i]), 600)
	}
	if len(found) == 0 || doubt {
		return append(found, wholeTask)
	}
	return found
}

// headingLevel is 0 for a line that is no heading.
func headingLevel(line, next string, isItem bool) int {
	next = strings.TrimSpace(next)
	switch marks := len(line) - len(strings.TrimLeft(line, "#")); {
	case marks > 0:
		return marks
	case isItem || len(next) < 3 || strings.TrimLeft(line, " \t") != line:
	case strings.Trim(next, "=") == "":
		return 1
	case strings.Trim(next, "-") == "":
		return 2
	}
	return 0
}
