package importer

import (
	"slices"
	"strings"

	"autobuild/backlog"
)

// findNeeds turns the keys that each item needs into items. One that is missing holds it.
func (s *source) findNeeds() {
	byKey := map[string]*item{}
	for _, t := range s.traces() { // for items that have since left the source
		if key, ok := strings.CutPrefix(t.origin, s.origin("")); ok && t.fromHere {
			byKey[strings.ToLower(key)] = &item{task: t.task}
		}
	}
	for _, it := range slices.Backward(s.items) {
		byKey[strings.ToLower(it.key)] = it
	}
	for _, it := range s.items {
		for _, key := range it.needs {
			other := byKey[strings.ToLower(key)]
			switch {
			case other == it:
			case other != nil:
				it.waitsFor = append(it.waitsFor, other)
			case it.isOpen():
				it.status = backlog.Blocked
				s.warn("%s waits for %s, which is not a task, so it is held as blocked", it.name(), key)
			}
		}
	}
}

// link gives the new tasks their dependencies. Existing tasks never change.
func (s *source) link() {
	if s.sequential {
		s.chain()
	}
	for _, it := range s.items {
		seen := map[*backlog.Task]bool{it.task: true}
		for _, other := range it.waitsFor {
			if it.isNew && !seen[other.task] {
				seen[other.task] = true
				it.task.DependsOn = append(it.task.DependsOn, other.task.ID)
			}
		}
	}
}

// chain makes each group of items wait for the group before it. It passes over
// what is done, which would break the chain, and what is held, which would stop it.
func (s *source) chain() {
	var before []*item
	for rest := s.ordered(); len(rest) > 0; {
		size := 1
		for size < len(rest) && rest[0].group > 0 && rest[size].group == rest[0].group {
			size++
		}
		// Two wide groups would need an edge for every pair, so one item goes first.
		wide := len(before)*size > 4*(len(before)+size)
		var open []*item
		for _, it := range rest[:size] {
			if it.task.Status == backlog.Done {
				continue
			}
			if wide && len(open) > 0 {
				it.waitsFor = append(it.waitsFor, open[0])
			} else {
				it.waitsFor = append(it.waitsFor, before...)
			}
			if !it.task.Status.Held() {
				open = append(open, it)
			} else if it.isNew && !it.passedOver {
				s.warn("%s is held (%s); later tasks wait for it only if they name it", it.task.ID, it.task.Status)
			}
		}
		rest = rest[size:]
		if len(open) > 0 {
			before = open
		}
	}
}

// ordered is the source's order, except that an item comes after those it names.
func (s *source) ordered() (order []*item) {
	seen := map[*item]bool{}
	var visit func(*item)
	visit = func(it *item) {
		if seen[it] {
			return
		}
		seen[it] = true
		for _, other := range it.waitsFor {
			visit(other)
		}
		order = append(order, it)
	}
	for _, it := range s.items {
		visit(it)
	}
	return order
}
