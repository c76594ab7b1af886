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

// joinTestByNeeds joins a test that fails at first with its code, in a source that states its dependencies.
func (s *source) joinTestByNeeds(test *item, waiters map[*item][]*item, order []*item) {
	allHeld := len(waiters[test]) > 0 && !slices.ContainsFunc(waiters[test], func(it *item) bool { return !isHeld(it) })
	if allHeld && test.saysItFails() {
		test.status = backlog.Blocked
		s.warn("%s fails without %s, which is held, so it is held as blocked", test.name(), waiters[test][0].name())
		return
	}
	indirect := reachable(waiters[test], func(it *item) []*item { return waiters[it] })
	code := slices.DeleteFunc(slices.Clone(waiters[test]), func(it *item) bool { return indirect[it] || !it.isOpen() })
	if test.saysItFails() || slices.ContainsFunc(test.parts, (*item).saysItFails) {
		code = withDistantCode(test, code, indirect, order[test.position+1:])
	} else {
		code = slices.DeleteFunc(code, func(it *item) bool { return !seemsToImplement(it, test) })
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

// withDistantCode adds the later item that a test is about, if it is about none of the code, and those
// between the two. indirect holds the items that wait for the test through another.
func withDistantCode(test *item, code []*item, indirect map[*item]bool, later []*item) []*item {
	if slices.ContainsFunc(code, func(it *item) bool { return isAbout(test, it) }) {
		return code
	}
	for i, it := range later {
		followsOn := i == 0 && makesPass().MatchString(it.title)
		if !isAbout(test, it) && !followsOn || !it.isOpenCode() {
			continue
		}
		needed := reachable([]*item{it}, func(it *item) []*item { return it.waitsFor })
		for _, between := range later[:i] {
			if indirect[between] && needed[between] && between.isOpen() {
				code = append(code, between)
			}
		}
		return append(code, it)
	}
	return code
}

// seemsToImplement reports whether an item is the code of a test that does not say that it fails.
func seemsToImplement(it, test *item) bool {
	isItsCode := changeVerb().MatchString(action(it.title)) && likeness(test, it) > closest(test, test.waitsFor)
	return !it.isTest() && (isItsCode || makesPass().MatchString(it.title))
}

// reachable finds the items that one or more links lead to.
func reachable(from []*item, links func(*item) []*item) map[*item]bool {
	found := map[*item]bool{}
	queue := slices.Clone(from)
	for i := 0; i < len(queue); i++ {
		for _, next := range links(queue[i]) {
			if !found[next] {
				found[next] = true
				queue = append(queue, next)
			}
		}
	}
	return found
}
