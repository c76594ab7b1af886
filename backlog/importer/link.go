package importer

import (
	"slices"
	"strings"

	"autobuild/backlog"
)

// link gives the new tasks their dependencies. Existing tasks never change.
func (s *source) link(existing []*backlog.Task) {
	byKey := map[string]*item{}
	for _, t := range existing { // for items that have since left the source
		if key, ok := strings.CutPrefix(t.ImportedFrom, s.origin("")); ok {
			byKey[strings.ToLower(key)] = &item{task: t}
		}
	}
	for _, it := range slices.Backward(s.items) {
		byKey[strings.ToLower(it.key)] = it
	}
	needs := map[*item][]*item{}
	for _, it := range s.items {
		for _, key := range it.needs {
			other := byKey[strings.ToLower(key)]
			if other == it {
				continue
			}
			if other != nil {
				needs[it] = append(needs[it], other)
			} else if it.isNew && it.task.Status == backlog.Todo {
				it.task.Status = backlog.Blocked
				s.warn("%s waits for %s, which is not a task, so it is held as blocked", it.task.ID, key)
			}
		}
	}
	if s.sequential {
		s.chain(needs)
	}
	for _, it := range s.items {
		seen := map[*item]bool{}
		for _, other := range needs[it] {
			if it.isNew && !seen[other] {
				seen[other] = true
				it.task.DependsOn = append(it.task.DependsOn, other.task.ID)
			}
		}
	}
}

// chain makes each group of items wait for the group before it. It passes over
// what is done, which would break the chain, and what is held, which would stop it.
func (s *source) chain(needs map[*item][]*item) {
	var before []*item
	for rest := s.ordered(needs); len(rest) > 0; {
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
				needs[it] = append(needs[it], open[0])
			} else {
				needs[it] = append(needs[it], before...)
			}
			if !it.task.Status.Held() {
				open = append(open, it)
			} else if it.isNew {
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
func (s *source) ordered(needs map[*item][]*item) (order []*item) {
	seen := map[*item]bool{}
	var visit func(*item)
	visit = func(it *item) {
		if seen[it] {
			return
		}
		seen[it] = true
		for _, other := range needs[it] {
			visit(other)
		}
		order = append(order, it)
	}
	for _, it := range s.items {
		visit(it)
	}
	return order
}
