package proof

import (
	"slices"
	"strings"

	"autobuild/reaper/census"
)

// difference is how the tests of a run differ from base's.
type difference struct {
	losses
	added  []entry
	edited []entry // or renamed
	moved  []entry // or renamed, as base has them
}

// compare finds, for each test of base's, the one that it has become.
// mayVary says of a test whose name is generated, and not written, whether another of its kind may stand for it.
func compare(base, now roll, s *source, mayVary func(entry) bool) (d difference) {
	m := matcher{old: slices.Clone(base.tests), new: slices.Clone(now.tests)}
	m.pairBy(entry.id, entry.id, nil)
	inPlace := len(m.pairs)
	m.pairBy(entry.path, entry.path, nil)               // it has moved to another file
	m.pairBy(s.old.writtenName, s.new.writtenName, nil) // or to another group
	kept := len(m.pairs)
	m.pairBy(entry.words, entry.words, nil)                     // a prefix of its name has become a group, or the like
	m.pairBy(s.old.generatedPart, s.new.generatedPart, s.alike) // it has been renamed
	renamed := len(m.pairs)
	m.pairBy(s.old.generator, s.new.generator, func(old, _ entry) bool { return mayVary(old) })

	for i, p := range m.pairs {
		switch {
		case p.old.counts() && p.new.Outcome == census.Skipped:
			d.skipped = append(d.skipped, p.old)
		case p.old.counts() && p.new.ignored:
			d.ignored = append(d.ignored, p.old)
		case kept <= i && i < renamed, s.differs(p.old, p.new):
			d.edited = append(d.edited, p.new)
		}
	}
	for _, p := range m.pairs[inPlace:renamed] {
		d.moved = append(d.moved, p.old)
	}
	d.missing = slices.DeleteFunc(m.old, func(e entry) bool { return !e.counts() })
	d.added = m.new
	baseIgnoresSome := slices.ContainsFunc(base.tests, func(e entry) bool { return e.ignored })
	for _, e := range d.added {
		if e.ignored && !baseIgnoresSome {
			d.ignored = append(d.ignored, e)
		}
		wasUnloaded := slices.Contains(base.unloaded, e.Suite) || slices.Contains(base.unloaded, e.File)
		if e.Outcome == census.Skipped && wasUnloaded && !s.isNew(e) { // it failed on base, with no name
			d.skipped = append(d.skipped, e)
		}
	}
	return d
}

// matcher pairs off two lists of tests. What it has paired leaves the lists.
type matcher struct {
	old, new []entry
	pairs    []pair
}

type pair struct{ old, new entry }

// pairBy pairs the tests that have the same key, and that fit if that is given. An empty key pairs with nothing.
func (m *matcher) pairBy(oldKey, newKey func(entry) string, fit func(old, new entry) bool) {
	const mostTries = 500 // so that a rewrite of every test takes no quadratic time
	waiting := map[string][]int{}
	for i, e := range m.new {
		if key := newKey(e); key != "" {
			waiting[key] = append(waiting[key], i)
		}
	}
	taken := map[int]bool{}
	var unpaired []entry
	for _, old := range m.old {
		key := oldKey(old)
		candidates := waiting[key]
		at := slices.IndexFunc(candidates[:min(len(candidates), mostTries)], func(i int) bool {
			return fit == nil || fit(old, m.new[i])
		})
		if at < 0 {
			unpaired = append(unpaired, old)
			continue
		}
		taken[candidates[at]] = true
		m.pairs = append(m.pairs, pair{old, m.new[candidates[at]]})
		copy(candidates[1:], candidates[:at])
		waiting[key] = candidates[1:]
	}
	var fresh []entry
	for i, e := range m.new {
		if !taken[i] {
			fresh = append(fresh, e)
		}
	}
	m.old, m.new = unpaired, fresh
}

// writtenName is the part of a test's name from its declaration on, or "" if none is known.
func (ix index) writtenName(e entry) string {
	d, at := ix.declaration(e)
	if d == nil {
		return ""
	}
	return strings.Join(e.Path[at:], "\x00")
}

// generatedPart is a key for what follows the declared part of a test's name, or "" if no declaration is known.
func (ix index) generatedPart(e entry) string {
	d, at := ix.declaration(e)
	if d == nil {
		return ""
	}
	return "\x00" + strings.Join(e.Path[at+1:], "\x00")
}

// generator is the entry's, or "" if the test's own name is written down.
func (ix index) generator(e entry) string {
	if d, at := ix.declaration(e); d != nil && at == len(e.Path)-1 {
		return ""
	}
	return e.generator()
}
