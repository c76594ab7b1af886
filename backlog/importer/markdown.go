package importer

import (
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog"
)

var (
	checkboxLine = lazy(`^[\s>\x{200B}\x{FEFF}]*(?:(?:[-*+•]|\d+[.)])\s*\[\s*(\S?)\x{FE0F}?\s*\]|\[([ xX])\])` +
		`([^(\[:].*|)$`)
	listItem = lazy(`^\s*(?:[-*+•]|\d+[.)])\s`)
	strayBox = lazy("^[^`]*(\\[ \\]|☐|⬜)|(?i)^\\s*[-*+] \\[(wip|todo|open|doing|in.progress|blocked|pending)\\] ")
)

// box is a checklist item, with the lines that belong to it.
type box struct {
	line
	mark, label string
	details     []line
}

// checkbox reads a line as a checklist item, or returns nil. The mark of an empty box is "".
func checkbox(l line) *box {
	m := checkboxLine().FindStringSubmatch(l.text)
	if m == nil || !l.prose() {
		return nil
	}
	return &box{line: l, mark: strings.TrimSpace(m[1] + m[2]), label: strings.TrimSpace(m[3])}
}

// boxes finds the checklist items. A nested one is a step of its parent unless
// it has a spec-kit id of its own.
func boxes(lines []line) (found []*box) {
	var open *box
	for i, l := range lines {
		b := checkbox(l)
		sameSection := open != nil && open.section == l.section
		indented := open != nil && (l.indent() > open.indent()+1 || l.blank())
		switch {
		case b != nil && (!indented || specTask().MatchString(b.label)):
			open = b
			found = append(found, open)
		case indented, sameSection && l.code, sameSection && !lines[i-1].blank() && runsOn(l):
			open.details = append(open.details, l)
		case !l.comment:
			open = nil
		}
	}
	return found
}

// runsOn reports whether a line can be the rest of the one above it.
func runsOn(l line) bool {
	return l.prose() && !listItem().MatchString(l.text) && !strings.ContainsAny(l.text[:1], "-*>|")
}

func (b *box) lines() []line { return append([]line{b.line}, b.details...) }

func (s *source) boxStatus(b *box) backlog.Status {
	inProgress := strings.Contains(s.name, ".kiro/") // that is what Kiro means by a dash
	switch {
	case strings.ContainsAny(b.mark, "xXvV✓✔✅☑"):
		return backlog.Done
	case b.mark == "-" && !inProgress, strings.HasPrefix(b.label, "~~") && strings.HasSuffix(b.label, "~~"):
		return backlog.Cancelled
	}
	return backlog.Todo
}

// openSteps lists the labels of the boxes among lines that are still to do.
func (s *source) openSteps(lines []line) (labels []string) {
	for _, l := range lines {
		b := checkbox(l)
		if b != nil && b.label != "" && s.boxStatus(b) == backlog.Todo {
			labels = append(labels, b.label)
		}
	}
	return labels
}

// addBox adds the item of a box, which already has its names.
func (s *source) addBox(it *item, b *box) {
	it.text = titled("Goal", b.label+"\n"+textOf(b.details))
	it.asStep = strings.TrimRight(textOf(b.lines()), " \n")
	it.steps = s.openSteps(b.details)
	it.status = s.boxStatus(b)
	it.priority = backlog.DefaultPriority
	it.section = b.section
	s.add(it)
	if it.status == backlog.Todo && b.mark != "" {
		s.warn("line %d has the mark [%s], which is read as not done", b.number, b.mark)
	}
	s.skipStepsOfDone(it)
}

func (s *source) skipStepsOfDone(it *item) {
	if it.status != backlog.Done {
		return
	}
	for _, step := range it.steps {
		s.skip(step, "it is a step of %q, which is ticked", it.title)
	}
}

func (s *source) readMarkdown(content string) error {
	content += "\n" // the line added shows whether a comment or a block of code runs on to the end
	lines := scan(content, namesTask)
	if !lines[len(lines)-1].prose() {
		s.warn("%s has a comment or a block of code that is never closed, so nothing after its start is a task",
			s.name)
	}
	found := boxes(lines)
	headings := taskHeadings(lines)
	order := executionOrder(uncommented(lines))
	folder := s.ticketFolder()
	noOtherTasks := len(found)+len(headings) == 0
	switch {
	case len(order) > 0 && folder != "":
		return s.readTickets(uncommented(lines), order, folder)
	case len(order) > 0 && (noOtherTasks || strings.EqualFold(stem(s.name), "agents")):
		return fmt.Errorf("%s:%d: %s points to a ticket, but there is no tickets folder; put it beside this file",
			s.name, order[0].number, order[0].id)
	case noOtherTasks:
		const fix = "write each as `- [ ] text`, as `## Task 1: title`, " +
			"or as `1. **TICKET-001** — title` with a tickets folder"
		return fmt.Errorf("%s: found no tasks; %s", s.name, fix)
	case isSpecKit(found):
		lines = scan(content, isBoldLabel) // such labels part a story's tests from its code
		s.shareRest(lines, s.readSpecKit(boxes(lines)))
	default:
		s.shareRest(lines, s.readPlan(lines, headings, found))
	}
	s.sequential = true
	return nil
}

// shareRest gives every line that no item has taken to the items of the
// nearest section that has any. Comments, which a reader does not see, are named.
func (s *source) shareRest(lines, taken []line) {
	isTaken := map[int]bool{}
	for _, l := range taken {
		isTaken[l.number] = true
	}
	rest := map[*section][]line{}
	var comment []line
	for _, l := range lines {
		switch {
		case isTaken[l.number]:
		case l.comment:
			comment = append(comment, l)
			if strings.Contains(l.text, "-->") || l.number == len(lines) {
				s.skip(oneLine(textOf(comment)), "line %d starts a comment", comment[0].number)
				comment = nil
			}
		default:
			rest[l.section] = append(rest[l.section], l)
			if !l.code && strayBox().MatchString(l.text) && checkbox(l) == nil {
				s.warn("line %d makes no task; if it is work, write it as `- [ ] text`: %s", l.number, l.text)
			}
		}
	}
	context := sharedPassages(lines[0].whole(), rest, s.items)
	for _, it := range s.items {
		it.context = context[it.section]
	}
}

// sharedPassages gives each section with items its own text and that of the
// sections around it, and then that of their subsections without items.
func sharedPassages(whole *section, rest map[*section][]line, items []*item) map[*section][]*passage {
	hasItems := map[*section]bool{}
	for _, it := range items {
		for in := it.section; in != nil; in = in.parent {
			hasItems[in] = true
		}
	}
	var aside func(in *section) []*passage
	aside = func(in *section) (passages []*passage) {
		for _, child := range in.children {
			if !hasItems[child] {
				passages = append(passages, newPassage(child, rest[child]))
				passages = append(passages, aside(child)...)
			}
		}
		return passages
	}
	context := map[*section][]*passage{}
	var visit func(in *section, around, asides []*passage)
	visit = func(in *section, around, asides []*passage) {
		around = slices.Concat([]*passage{newPassage(in, rest[in])}, around)
		asides = slices.Concat(aside(in), asides)
		context[in] = slices.Concat(around, asides)
		for _, child := range in.children {
			if hasItems[child] {
				visit(child, around, asides)
			}
		}
	}
	visit(whole, nil, nil)
	return context
}

var blankLines = lazy(`\n\s*\n`)

func newPassage(in *section, lines []line) *passage {
	p := &passage{text: paragraphs(blankLines().ReplaceAllString(textOf(lines), "\n\n"))}
	if len(lines) > 0 {
		p.position = lines[0].number
		p.name = fmt.Sprintf("lines %d-%d %s", lines[0].number, lines[len(lines)-1].number, in.heading)
	}
	return p
}
