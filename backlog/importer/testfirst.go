package importer

import (
	"slices"

	"autobuild/backlog"
)

var (
	testsHeading     = lazy(`(?i)\b(tests?|testing|tdd|red)\b`)
	testsFirst       = lazy(`(?i)\btests first\b|\bfailing tests\b|\btests\W+(must|should) fail`)
	implementHeading = lazy(`(?i)\b(implement\w*|green)\b`)
	otherStage       = lazy(`(?i)^(phase|\d)|\b(polish|documentation|docs|clean-?up)\b`)
	storyTag         = lazy(`\[US\d+\]`)
)

// joinTestsInOrder joins each run of tests that fail at first with the items that make them pass.
func (s *source) joinTestsInOrder(order []*item) {
	isTest := map[*item]bool{}
	for _, it := range order {
		isTest[it] = it.isTest()
	}
	l := testList{order, isTest, testSections(order, isTest)}
	for i := 0; i < len(order); {
		code, end, title := l.underHeadings(i)
		if end == 0 {
			code, end = l.inLine(i)
		}
		if end > code {
			s.joinTests(order[i:code], order[code:end], title)
		}
		i = max(i+1, end)
	}
}

// testList finds tests and their implementation in a list. Its methods take the position of the first
// test, and return those at which the implementation starts and ends. The end is 0 if no tests start there.
type testList struct {
	order    []*item
	isTest   map[*item]bool
	forTests map[*section]bool
}

// testSections finds the headings that speak of tests, and have mostly tests below them.
func testSections(order []*item, isTest map[*item]bool) map[*section]bool {
	lead := map[*section]int{} // of tests over other work
	for _, it := range order {
		for in := it.section; in != nil && in.level > 0; in = in.parent {
			if testsHeading().MatchString(in.heading) && !it.isCheck() {
				lead[in] += 2*count(isTest[it] || testsHeading().MatchString(it.title)) - 1
			}
		}
	}
	sections := map[*section]bool{}
	for in, n := range lead {
		firstWord := testsHeading().FindStringIndex(in.heading)[0]
		holdsTests := n >= 0 || testsFirst().MatchString(in.heading)
		sections[in] = holdsTests && !in.isTitle() && !implementHeading().MatchString(in.heading[:firstWord])
	}
	return sections
}

// past is the first position from i on that lies outside a section.
func (l testList) past(in *section, i int) int {
	for i < len(l.order) && in.holds(l.order[i].section) {
		i++
	}
	return i
}

// beside is the section next to tests that holds position i, or nil.
func (l testList) beside(tests *section, i int) *section {
	if i == len(l.order) {
		return nil
	}
	in := l.order[i].section
	for in != nil && in.parent != tests.parent {
		in = in.parent
	}
	return in
}

// underHeadings finds a section of tests, and the sections after it that implement the same story.
func (l testList) underHeadings(i int) (code, end int, title string) {
	var tests *section
	for in := l.order[i].section; in != nil; in = in.parent {
		if l.forTests[in] {
			tests = in
		}
	}
	if tests == nil {
		return 0, 0, ""
	}
	code = l.past(tests, i)
	for l.forTests[l.beside(tests, code)] {
		code = l.past(l.beside(tests, code), code)
	}
	next := l.beside(tests, code)
	if next == nil {
		return 0, 0, ""
	}
	inStory := tests.parent.level > 1
	comesFirst := inStory && (i == 0 || !tests.parent.holds(l.order[i-1].section))
	saysSo := slices.ContainsFunc(l.order[i:code], (*item).saysItFails) ||
		failsFirst().MatchString(tests.heading+"\n"+l.order[i].context[0].text)
	if !comesFirst && !saysSo && !implementHeading().MatchString(next.heading) {
		return 0, 0, ""
	}
	title = next.heading
	if inStory && !otherStage().MatchString(plain(next.heading)) {
		title = tests.parent.heading
	}
	for {
		end = l.past(next, max(code, end))
		next = l.beside(tests, end)
		if !inStory || next == nil || l.forTests[next] || otherStage().MatchString(plain(next.heading)) {
			return code, end, plain(title)
		}
	}
}

// inLine finds tests that stand among other items. Their implementation is the
// next item, and runs on to the last that is about the same thing.
func (l testList) inLine(i int) (code, end int) {
	if !l.isTest[l.order[i]] {
		return 0, 0
	}
	code = i
	for code < len(l.order) && (l.isTest[l.order[code]] || l.order[code].isCheck()) {
		code++
	}
	tests := l.order[i:code]
	if code == len(l.order) {
		return code, code
	}
	saysSo := slices.ContainsFunc(tests, (*item).saysItFails)
	best, end := 0, code+1
	for at := code; at < len(l.order) && !l.isTest[l.order[at]]; at++ {
		it := l.order[at]
		if it.section != l.order[code].section || it.isCheck() {
			break
		}
		alike := closest(it, tests)
		if makesPass().MatchString(it.title) || sameStory(it, tests[0]) {
			alike = len(it.title) + best // more than words can give
		}
		if alike > 0 && alike >= best {
			best, end = alike, at+1
		}
	}
	if saysSo || l.precedesItsCode(i, code) {
		return code, end
	}
	return code, code
}

// precedesItsCode reports whether tests that do not say so are about the work after them, and not that before.
func (l testList) precedesItsCode(i, code int) bool {
	test, next := l.order[code-1], l.order[code]
	if test.section != next.section || !l.isTest[test] {
		return false
	}
	if makesPass().MatchString(next.title) {
		return true
	}
	var before []*item
	for at := i - 1; at >= max(0, i-5) && l.order[at].section == test.section; at-- {
		before = append(before, l.order[at])
	}
	opensStory := sameStory(test, next) && len(before) == 0
	return opensStory || changeVerb().MatchString(action(next.title)) && likeness(test, next) > closest(test, before)
}

func sameStory(a, b *item) bool {
	tag := storyTag().FindString(a.asStep)
	return tag != "" && tag == storyTag().FindString(b.asStep)
}

// closest is the greatest likeness of it to one of the others.
func closest(it *item, others []*item) (best int) {
	for _, other := range others {
		best = max(best, likeness(it, other))
	}
	return best
}

func notOpen(it *item) bool { return !it.isOpen() }

// joinTests makes one task of the open tests and code. Tests whose code cannot join them run after it.
func (s *source) joinTests(tests, code []*item, title string) {
	tests = slices.DeleteFunc(slices.Clone(tests), notOpen)
	if !slices.ContainsFunc(tests, func(it *item) bool { return !it.isCheck() }) {
		return
	}
	open := slices.DeleteFunc(slices.Clone(code), notOpen)
	work := slices.DeleteFunc(slices.Clone(open), (*item).isCheck)
	if len(work) == 0 {
		for _, test := range tests {
			runAfter(test, code)
		}
		return
	}
	host := work[0]
	if len(work) > 1 {
		host.joinedTitle = title
	}
	for _, it := range slices.Concat(tests, open) {
		if it != host {
			host.take(it, becauseOfTests)
		}
	}
	host.group = 0
}

// runAfter makes a test wait for its code, and holds it as long as that is held.
func runAfter(test *item, code []*item) {
	for _, it := range code {
		if it.state() == backlog.Done {
			continue
		}
		it.waitsFor = slices.DeleteFunc(it.waitsFor, func(other *item) bool { return other == test })
		test.waitsFor = append(test.waitsFor, it)
		if isHeld(it) {
			test.status = backlog.Blocked
		}
	}
}

// joinTestByNeeds joins a test that fails at first with the items that wait for it and for no other such item.
func (s *source) joinTestByNeeds(test *item, waiters map[*item][]*item, order []*item) {
	allHeld := len(waiters[test]) > 0 && !slices.ContainsFunc(waiters[test], func(it *item) bool { return !isHeld(it) })
	if allHeld && test.saysItFails() {
		test.status = backlog.Blocked
		s.warn("%s fails without %s, which is held, so it is held as blocked", test.name(), waiters[test][0].name())
		return
	}
	later := map[*item]bool{}
	var mark func(it *item)
	mark = func(it *item) {
		for _, next := range waiters[it] {
			if !later[next] {
				later[next] = true
				mark(next)
			}
		}
	}
	for _, it := range waiters[test] {
		mark(it)
	}
	code := slices.DeleteFunc(slices.Clone(waiters[test]), func(it *item) bool { return later[it] || !it.isOpen() })
	if !test.saysItFails() && !slices.ContainsFunc(test.parts, (*item).saysItFails) {
		code = slices.DeleteFunc(code, func(it *item) bool {
			isItsCode := changeVerb().MatchString(action(it.title)) && likeness(test, it) > closest(test, test.waitsFor)
			return it.isTest() || !isItsCode && !makesPass().MatchString(it.title)
		})
	} else if len(waiters[test]) == 0 && test.position+1 < len(order) {
		next := order[test.position+1]
		if next.isOpen() && (likeness(test, next) > 0 || makesPass().MatchString(next.title)) {
			code = []*item{next}
		}
	}
	if len(code) == 0 {
		return
	}
	host := code[0].whole()
	for _, it := range append(code, test) {
		if it.whole() != host {
			host.take(it.whole(), becauseOfTests)
		}
	}
}
