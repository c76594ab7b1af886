package importer

import (
	"cmp"
	"regexp"
	"strings"
)

const (
	taskWord = `(?i:(?:sub-?)?task|(?:user )?story|ticket|` +
		`tarea|tarefa|tâche|aufgabe|задача|任务|任務|タスク)`
	taskNumber = `(?:[A-Z]{0,4}-?\d+[A-Za-z]?(?:[.-]\d+[a-z]?)*|[A-Z]|[IVX]+|` +
		`(?i:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve))\b`
	beforeName = `^(?:\d+[.)] |(?i:phase) \w+\W+)?[\[\x60]?`
	afterName  = `[\s.:：)\]\x60—–-]*(.*)`
)

// Each gives a heading's number and its title.
var (
	taskHeading = lazy(beforeName + `(?:` + taskWord + `[ #-]*(` + taskNumber + `)|` + taskWord + ` ?[:：]` +
		`|((?:T|(?:US|TASK|T)-)\d+[A-Za-z]?(?:\.\d+)*)\b)` + afterName)
	stepHeading   = lazy(`^(?i:step) ?(` + taskNumber + `)` + afterName)
	ticketHeading = lazy(`^\[?([A-Z]{2,10}-\d+)(?:\]| ?[:—–]| -) *(.+)`)
	numberedTitle = lazy(`^(\d+(?:\.\d+)*[a-z]?)[.):]? +(.*)`)
)

// headingName splits a heading into what the plan calls it, if anything, and its title.
func headingName(heading string) (name, title string) {
	heading = plain(heading)
	if m := taskHeading().FindStringSubmatch(heading); m != nil {
		return m[1] + m[2], cmp.Or(m[3], heading)
	}
	for _, pattern := range []*regexp.Regexp{stepHeading(), ticketHeading(), numberedTitle()} {
		if m := pattern.FindStringSubmatch(heading); m != nil {
			return m[1], cmp.Or(m[2], heading)
		}
	}
	return "", heading
}

// taskHeadings finds the sections that are each one task. The others, such as
// "Phase 1" or "Bugs", only sort tasks.
func taskHeadings(lines []line) []*section {
	whole := lines[0].whole()
	saysTask := func(in *section) bool {
		// "**Task:** ..." is a field, and the title of a list ("# Task: Login") is not one of its tasks.
		name, _ := headingName(in.heading)
		return taskHeading().MatchString(plain(in.heading)) && !in.isTitle() && (name != "" || in.level != boldLevel)
	}
	readsAsTask := func(in *section) bool { return in.level > 0 && hasSteps(in, lines) }
	if found := innermost(whole, saysTask); len(found) > 0 {
		return found
	}
	// Numbered headings side by side are all tasks if half of them read so.
	tasks := map[*section]bool{}
	var visit func(in *section)
	visit = func(in *section) {
		var numbered []*section
		votes := 0
		for _, child := range in.children {
			visit(child)
			tasks[child] = readsAsTask(child)
			name, _ := headingName(child.heading)
			if name != "" && !child.isTicket() {
				numbered = append(numbered, child)
				votes += count(tasks[child])
			}
		}
		for _, child := range numbered {
			tasks[child] = votes*2 >= len(numbered)
		}
	}
	visit(whole)
	return innermost(whole, func(in *section) bool { return tasks[in] })
}

// isTicket reports whether a heading starts with an id such as SHOP-12. So may a requirement or a risk.
func (s *section) isTicket() bool {
	return ticketHeading().MatchString(plain(s.heading)) && !s.isTitle()
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// innermost lists the sections that match and hold none that does. A bold line does not split a heading's task.
func innermost(in *section, matches func(*section) bool) (found []*section) {
	isMatch := in.level > 0 && matches(in)
	for _, child := range in.children {
		if !isMatch || child.level != boldLevel {
			found = append(found, innermost(child, matches)...)
		}
	}
	if len(found) == 0 && isMatch {
		return []*section{in}
	}
	return found
}

// hasSteps reports whether a heading that does not call itself a task reads as one.
func hasSteps(in *section, lines []line) bool {
	name, title := headingName(in.heading)
	if stepHeading().MatchString(plain(in.heading)) {
		return true
	}
	if in.level > 1 && hasOnlyCriteria(in, lines) {
		return true
	}
	isNamed := name != ""
	asksForChange := changeVerb().MatchString(title)
	for _, l := range lines[in.start:in.end] {
		b := checkbox(l)
		if b == nil || l.section != in {
			continue
		}
		label := plain(b.label)
		switch {
		case in.isTicket(),
			isNamed && strings.HasPrefix(label, name+"."), // as OpenSpec numbers them
			isNamed && (asksForChange || onlyChecks(label)),
			in.level > 1 && asksForChange && onlyChecks(label),
			in.level > 1 && stepHeading().MatchString(label):
			return true
		}
	}
	return false
}

var (
	acceptanceLabel = lazy(`(?i)^\W*acceptance(?: criteria)?\W*$`)
	successLabel    = lazy(`(?i)^\W*success criteria\W*$`)
	phaseHeading    = lazy(`(?i)^phase \w+`)
)

// hasOnlyCriteria reports whether a section has boxes, and all of them stand under its own "Acceptance criteria".
// A phase may call those "Success criteria"; elsewhere that means the goals of the whole plan.
func hasOnlyCriteria(in *section, lines []line) bool {
	isPhase := phaseHeading().MatchString(plain(in.heading))
	var criteria *section
	hasBoxes := false
	for _, l := range lines[in.start+1 : in.end] {
		isOwn := l.section == in || l.isHeading && l.parent == in
		isLabel := acceptanceLabel().MatchString(l.text) || isPhase && successLabel().MatchString(l.text)
		if isOwn && isLabel && l.prose() {
			criteria = l.section
		}
		if checkbox(l) == nil {
			continue
		}
		isBelowLabel := l.section == criteria || criteria != in && criteria.holds(l.section)
		if !isBelowLabel {
			return false
		}
		hasBoxes = true
	}
	return hasBoxes
}
