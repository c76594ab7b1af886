package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog"
)

var (
	tickedHeading = lazy(`^\W*\[[xX]\]|^~~.*~~`)
	heldHeading   = lazy(`(?i)[(\[](deferred|blocked|cancell?ed)[)\]]`)
	statusLine    = lazy(`(?i)^[-* ]*status[*: ]+[^\pL]*([\pL ]+)`)
	planNeeds     = lazy(`(?im)(?:^[-* ]*|\()(?:depends on|dependencies|blocked by|requires|prerequisites?)[*: ]+` +
		`((?:(?:tasks?|steps?|story|stories|and|[,&#]|[A-Z]{0,4}-?\d[\w.]*) *)+)`)
	criteriaHeading = lazy(`(?i)\b(criteria|definition of done|self-review)\b` +
		`|^\W*(checkpoint\b|prerequisites\W*$)` +
		`|\b(verification|validation|review|test|testing|qa|final|completion) checklist`)
	// In a plan, these too head what must be true of its tasks. In a plain checklist they may head work.
	checksHeading = lazy(`(?i)^(?:(?:` + stageWords + `) )*(?:verification|validation|testing|qa)\W*$`)
)

// readPlan makes an item of each task heading, and of each box that is not a step. It returns the lines that it took.
func (s *source) readPlan(lines []line, headings []*section, found []*box) (taken []line) {
	s.Format = "checklist"
	ofBox, ofHeading, all := planItems(found, headings)
	// Where steps already have tasks of their own, their heading would be the same work again.
	paired := s.pair(all)
	taskAt := map[int]*section{} // by line number
	for _, in := range headings {
		for _, l := range lines[in.start:in.end] {
			taskAt[l.number] = in
		}
	}
	split := map[*section]bool{}
	for _, b := range found {
		in := taskAt[b.number]
		if paired[ofBox[b]] != nil && paired[ofHeading[in]] == nil {
			split[in] = true
		}
	}
	boxAt := map[int]*box{}
	for _, b := range foldNumbered(found, func(b *box) bool { return paired[ofBox[b]] != nil }) {
		boxAt[b.number] = b
	}
	keys := map[string]string{} // by what the plan calls them
	for i, l := range lines {
		in, b := taskAt[l.number], boxAt[l.number]
		switch {
		case in != nil && !split[in]:
			taken = append(taken, l)
			if i == in.start {
				s.addHeading(ofHeading[in], in, lines[in.start:in.end])
				name, _ := headingName(in.heading)
				keys[strings.ToLower(name)] = ofHeading[in].key
			}
		case b != nil && b.label == "":
			s.skip(fmt.Sprintf("line %d", b.number), "it has no text")
			taken = append(taken, l)
		case b != nil:
			checksPlan := len(headings) > 0 && checksHeading().MatchString(action(b.heading))
			ofBox[b].isCriterion = b.level > 1 && (checksPlan || criteriaHeading().MatchString(b.heading))
			s.addBox(ofBox[b], b)
			taken = append(taken, b.lines()...)
		}
	}
	s.readPlanNeeds(keys)
	return taken
}

// planItems names whatever may become an item. None has a name but its words and its place.
func planItems(found []*box, headings []*section) (ofBox map[*box]*item, ofHeading map[*section]*item, all []*item) {
	seen := map[string]int{}
	newItem := func(words, title string) *item {
		seen[words]++
		it := &item{key: digest(fmt.Sprint(words, "\n", seen[words])), title: title}
		all = append(all, it)
		return it
	}
	ofHeading = map[*section]*item{}
	for _, in := range headings {
		_, title := headingName(in.heading)
		title = strings.TrimRight(doneMark().ReplaceAllString(title, ""), " —–-")
		ofHeading[in] = newItem("#"+title, cmp.Or(title, in.heading))
	}
	ofBox = map[*box]*item{}
	for _, b := range found {
		ofBox[b] = newItem(strings.Join(b.headings, "\n")+"\n"+b.label, b.label)
	}
	return ofBox, ofHeading, all
}

// foldNumbered makes "2.1" a step of the "2." or "2.0" above it, though it is not indented.
func foldNumbered(found []*box, hasTask func(*box) bool) (kept []*box) {
	prefix := "" // of the steps of the last box kept
	for _, b := range found {
		number := ""
		if m := numberedTitle().FindStringSubmatch(plain(b.label)); m != nil {
			number = m[1]
		}
		if prefix != "" && strings.HasPrefix(number, prefix) && !hasTask(b) {
			parent := kept[len(kept)-1]
			if parent.section == b.section {
				parent.details = append(parent.details, b.lines()...)
				continue
			}
		}
		kept = append(kept, b)
		prefix = ""
		if number != "" {
			prefix = strings.TrimSuffix(number, ".0") + "."
		}
	}
	return kept
}

func (s *source) addHeading(it *item, in *section, lines []line) {
	s.Format = "plan"
	it.text = textOf(lines)
	it.asStep = it.text
	it.steps = s.openSteps(lines)
	it.status = s.headingStatus(in.heading, lines)
	it.priority = backlog.DefaultPriority
	it.section = in.parent
	it.isHeading = true
	s.add(it)
	s.skipStepsOfDone(it)
}

// headingStatus is what the heading or a line "Status:" says, or else what all its boxes do.
func (s *source) headingStatus(heading string, lines []line) backlog.Status {
	if tickedHeading().MatchString(heading) || doneMark().MatchString(strings.Trim(heading, "* ")) {
		return backlog.Done
	}
	if m := heldHeading().FindStringSubmatch(heading); m != nil {
		return s.status(heading, m[1])
	}
	var ofBoxes []backlog.Status
	for i, l := range lines {
		m := statusLine().FindStringSubmatch(l.text)
		isField := l.prose() && len(ofBoxes) == 0 && (i <= 2 || strings.Contains(l.text, "**"))
		if m != nil && isField {
			stated, known := asKey("status", strings.TrimSpace(m[1]))
			if known && stated.Status != backlog.Todo {
				return stated.Status
			}
		}
		if b := checkbox(l); b != nil {
			ofBoxes = append(ofBoxes, s.boxStatus(b))
		}
	}
	switch {
	case len(ofBoxes) == 0 || slices.Contains(ofBoxes, backlog.Todo):
		return backlog.Todo
	case slices.Contains(ofBoxes, backlog.Done):
		return backlog.Done
	}
	return backlog.Cancelled
}

// readPlanNeeds reads lines such as "Depends on: Task 2, Task 3".
func (s *source) readPlanNeeds(keys map[string]string) {
	if len(keys) == 0 {
		return
	}
	for _, it := range s.items {
		for _, list := range planNeeds().FindAllStringSubmatch(it.text, -1) {
			for _, name := range strings.FieldsFunc(strings.ToLower(list[1]), isSeparator) {
				if key := keys[strings.TrimRight(name, ".")]; key != "" {
					it.needs = append(it.needs, key)
				}
			}
		}
	}
}

func isSeparator(r rune) bool { return strings.ContainsRune(" \t\n,;&#()", r) }
