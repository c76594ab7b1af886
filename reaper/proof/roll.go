package proof

import (
	"slices"
	"strings"

	"autobuild/reaper"
	"autobuild/reaper/census"
)

// roll is the tests that some commands ran.
type roll struct {
	runners  []string
	tests    []entry
	unloaded []string
}

// entry is a test in a roll.
type entry struct {
	census.Test
	// ignored says that it failed, and that its command passed all the same.
	ignored bool
}

func (e entry) id() string { return e.Suite + "\x00" + e.path() }

func (e entry) path() string { return strings.Join(e.Path, "\x00") }

// words is the same for names that differ only in case, punctuation, grouping and words that they repeat.
func (e entry) words() string {
	if strings.HasSuffix(e.Name(), "]") { // in a case's parameters, a sign may be all that tells it from the next
		return ""
	}
	var words []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(e.Name()), func(r rune) bool { return !isWordy(r) }) {
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// generator stands for what may have made up the test's name: its outermost group, or else its suite.
func (e entry) generator() string {
	if len(e.Path) == 1 {
		return e.Suite + "\x00"
	}
	return e.Suite + "\x00" + e.Path[0]
}

// counts reports whether the checks' outcome depended on the test.
func (e entry) counts() bool { return e.Outcome != census.Skipped && !e.ignored }

// rollOf joins what some of a result's commands said. Where several ran a test, the first that did not skip it counts.
func rollOf(result reaper.Result, commands []string) roll {
	var r roll
	var steps []reaper.Step
	for _, step := range result.Steps {
		if slices.Contains(commands, step.Command) {
			steps = append(steps, step)
			r.runners = append(r.runners, step.Runners...)
			r.unloaded = append(r.unloaded, step.Unloaded...)
		}
	}
	slices.Sort(r.runners)
	r.runners = slices.Compact(r.runners)

	ranIn := map[string]int{} // by test, the step that speaks for it
	for _, skipped := range []bool{false, true} {
		for i, step := range steps {
			for _, test := range step.Tests {
				e := entry{Test: test, ignored: test.Outcome == census.Failed && step.Failure == nil}
				if len(test.Path) == 0 || (test.Outcome == census.Skipped) != skipped {
					continue
				}
				if first, seen := ranIn[e.id()]; !seen || first == i {
					ranIn[e.id()] = i
					r.tests = append(r.tests, e)
				}
			}
		}
	}
	return r
}

// with lists the tests that had an outcome.
func (r roll) with(outcome census.Outcome) (found []entry) {
	for _, e := range r.tests {
		if e.Outcome == outcome {
			found = append(found, e)
		}
	}
	return found
}

func ids(tests []entry) map[string]bool {
	set := map[string]bool{}
	for _, e := range tests {
		set[e.id()] = true
	}
	return set
}

// outermost drops each test that is a case of another in the list.
func outermost(tests []entry) []entry {
	listed := ids(tests)
	return slices.DeleteFunc(slices.Clone(tests), func(e entry) bool {
		for len(e.Path) > 1 {
			e.Path = e.Path[:len(e.Path)-1]
			if listed[e.id()] {
				return true
			}
		}
		return false
	})
}

func names(tests []entry) (all []string) {
	for _, e := range tests {
		all = append(all, e.Name())
	}
	return all
}
