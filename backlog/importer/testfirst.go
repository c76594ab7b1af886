package importer

import (
	"math"
	"slices"
)

var (
	testsHeading     = lazy(`(?i)\b(tests?|testing|tdd|red)\b`)
	surelyTests      = lazy(`(?i)^\W*tests\b|\btests first\b|\bfailing tests\b|\btests\W+(must|should) fail`)
	implementHeading = lazy(`(?i)\b(implement\w*|green)\b`)
	otherStage       = lazy(`(?i)^(phase|\d)|\b(polish|documentation|docs|clean-?up)\b`)
	documents        = lazy(`(?i)\b(document\w*|docs|readme|changelog)\b`)
	storyTag         = lazy(`\[US\d+\]`)
)

// joinTestsInOrder joins each run of tests that fail at first with the items that make them pass.
func joinTestsInOrder(order []*item) {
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
			tests := joinLaterCode(order[i:code], order[code:end], order[end:])
			joinTests(tests, order[code:end], title)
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
				isOfTests := isTest[it] || testsHeading().MatchString(it.title)
				lead[in] += count(isOfTests) - count(!isOfTests)
			}
		}
	}
	sections := map[*section]bool{}
	for in, n := range lead {
		firstWord := testsHeading().FindStringIndex(in.heading)[0]
		holdsTests := n >= 0 || surelyTests().MatchString(in.heading)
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
			alike = math.MaxInt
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

// story is the item's tag in spec-kit, such as [US1], or "".
func (it *item) story() string { return storyTag().FindString(it.asStep) }

func sameStory(a, b *item) bool { return a.story() != "" && a.story() == b.story() }

// closest is the greatest likeness of it to one of the others.
func closest(it *item, others []*item) (best int) {
	for _, other := range others {
		best = max(best, likeness(it, other))
	}
	return best
}
