package importer

import (
	"slices"

	"autobuild/backlog"
)

// joinLaterCode joins each test that is about none of the code with the later item that it is about, if there is one.
// It returns the other tests.
func joinLaterCode(tests, code, later []*item) (others []*item) {
	for _, test := range tests {
		belongsHere := slices.ContainsFunc(code, func(it *item) bool {
			return isAbout(test, it) || slices.Contains(it.waitsFor, test)
		})
		if test.isOpen() && !test.isCheck() && !belongsHere {
			at := slices.IndexFunc(later, func(it *item) bool { return isAbout(test, it) && it.isOpenCode() })
			if at >= 0 {
				later[at].take(test, becauseOfTests)
			}
		}
		if test.host == nil {
			others = append(others, test)
		}
	}
	return others
}

// isAbout reports whether a test has an item's story or, if one of them has none, its subject.
func isAbout(test, it *item) bool {
	if test.story() != "" && it.story() != "" {
		return sameStory(test, it)
	}
	return likeness(test, it) > 0
}

func (it *item) isOpenCode() bool {
	return it.isOpen() && !it.isTest() && !it.isCheck() && !documents().MatchString(it.title)
}

func notOpen(it *item) bool { return !it.isOpen() }

// joinTests makes one task of the open tests and code. Tests whose code cannot join them run after it.
func joinTests(tests, code []*item, title string) {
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
