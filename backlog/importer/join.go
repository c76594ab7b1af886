package importer

import (
	"cmp"
	"slices"

	"autobuild/backlog"
)

const (
	becauseItChecks = "it only checks"
	becauseOfTests  = "tests that fail at first land with their implementation"
)

// joining is an item's part in a task that is made of several.
type joining struct {
	position    int     // in the order of work
	parts       []*item // of a host: itself and those that joined it, in order
	joinedTitle string  // of a host, if its own would say too little
	host        *item
	whyJoined   string
	passedOver  bool // whatever needs it waits for what it needs instead
}

// joinSteps makes a step of each new item that could not land alone: a test
// that is meant to fail, and an item that changes nothing.
func (s *source) joinSteps() {
	order := s.ordered()
	for i, it := range order {
		it.position = i
	}
	if s.sequential {
		joinTestsInOrder(order)
		s.joinChecksInOrder(order)
	} else {
		s.joinByNeeds(order)
	}
	s.items = slices.DeleteFunc(s.items, func(it *item) bool { return it.host != nil })
	for _, it := range s.items {
		slices.SortFunc(it.parts, func(a, b *item) int { return cmp.Compare(a.position, b.position) })
	}
	for _, it := range s.items {
		it.waitsFor = hostsOf(it.waitsFor, map[*item]bool{it: true})
	}
}

// take makes other a step of it, unless a third item must land between the two.
func (it *item) take(other *item, why string) {
	if it.waitsThroughAnother(other) || other.waitsThroughAnother(it) {
		return
	}
	if len(it.parts) == 0 {
		it.parts = []*item{it}
	}
	if len(other.parts) == 0 {
		other.parts = []*item{other}
	}
	for _, part := range other.parts {
		part.host = it
	}
	other.whyJoined = why
	it.parts = append(it.parts, other.parts...)
	it.waitsFor = append(it.waitsFor, other.waitsFor...)
	it.priority = min(it.priority, other.priority)
	if it.group != other.group {
		it.group = 0
	}
}

func (it *item) waitsThroughAnother(other *item) bool {
	seen := map[*item]bool{it: true, other: true}
	queue := hostsOf(it.waitsFor, seen)
	delete(seen, other)
	for i := 0; i < len(queue); i++ {
		queue = append(queue, hostsOf(queue[i].waitsFor, seen)...)
	}
	return seen[other]
}

// whole is the item whose task will hold this one.
func (it *item) whole() *item { return cmp.Or(it.host, it) }

// hostsOf lists the items whose tasks must land for a need of these to be met, less those seen.
func hostsOf(items []*item, seen map[*item]bool) (hosts []*item) {
	for _, it := range items {
		if !it.passedOver {
			it = it.whole()
		}
		if seen[it] {
			continue
		}
		seen[it] = true
		if it.passedOver {
			hosts = append(hosts, hostsOf(it.waitsFor, seen)...)
		} else {
			hosts = append(hosts, it)
		}
	}
	return hosts
}

func (it *item) isLoneCheck() bool {
	return it.isOpen() && it.host == nil && len(it.parts) == 0 && it.isCheck()
}

func isHeld(it *item) bool { return it.state().Held() }

// joinChecksInOrder adds each check to the work before it or, if that is behind us, to the work after it.
func (s *source) joinChecksInOrder(order []*item) {
	var last *item    // unfinished
	var early []*item // checks with no new work before them
	hold := func(check *item) {
		check.status = backlog.Draft
		check.passedOver = true
		s.warn("%q only checks, and no open task can take it as a step, so it is held as a draft", check.name())
	}
	for _, it := range order {
		switch {
		case it.state() == backlog.Done || it.state() == backlog.Cancelled:
		case !it.isLoneCheck():
			last = it.whole()
			if last.isOpen() {
				for _, check := range early {
					last.take(check, becauseItChecks)
				}
				early = nil
			}
		case slices.ContainsFunc(it.waitsFor, isHeld):
			it.status = backlog.Blocked // like what it checks
		case last != nil && last.isOpen():
			last.take(it, becauseItChecks)
		case last != nil && isHeld(last):
			hold(it)
		default:
			early = append(early, it)
		}
	}
	for _, check := range early {
		hold(check)
	}
}

// joinByNeeds joins items of a source that states its dependencies. A check
// that nothing waits for can stop nothing, so it may stay a task.
func (s *source) joinByNeeds(order []*item) {
	waiters := map[*item][]*item{}
	for _, it := range order {
		for _, other := range it.waitsFor {
			waiters[other] = append(waiters[other], it)
		}
	}
	for _, it := range order {
		// A check or a test that has taken a failing test has yet to find the code.
		if it.isOpen() && it.host == nil && (it.isTest() || len(it.parts) > 0 && it.isCheck()) {
			s.joinTestByNeeds(it, waiters, order)
		}
	}
	for _, it := range order {
		if !it.isOpen() || it.host != nil || !it.isCheck() {
			continue
		}
		before := hostsOf(it.waitsFor, map[*item]bool{it: true})
		before = slices.DeleteFunc(before, func(other *item) bool { return other.state() == backlog.Done })
		next := slices.IndexFunc(waiters[it], func(other *item) bool { return other.isOpen() && other.whole() != it })
		switch {
		case len(before) == 1 && before[0].isOpen():
			before[0].take(it, becauseItChecks)
		case next >= 0:
			it.passedOver = len(it.parts) == 0
			waiters[it][next].whole().take(it, becauseItChecks)
		}
	}
}
