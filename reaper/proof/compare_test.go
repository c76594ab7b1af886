package proof

import (
	"fmt"
	"strings"
	"testing"

	"autobuild/reaper"
	"autobuild/reaper/census"
	"autobuild/session/worktree"
)

// step is a command that passed. Each test is "[SUITE:]NAME[/CASE][ OUTCOME]".
func step(command string, tests ...string) reaper.Step {
	s := reaper.Step{Command: command}
	s.Runners = []string{"any"}
	for _, spec := range tests {
		test := census.Test{Outcome: census.Passed}
		for _, outcome := range []census.Outcome{census.Failed, census.Skipped} {
			if rest, found := strings.CutSuffix(spec, " "+string(outcome)); found {
				spec, test.Outcome = rest, outcome
			}
		}
		if suite, rest, found := strings.Cut(spec, ":"); found {
			test.Suite, spec = suite, rest
		}
		test.Path = strings.Split(spec, "/")
		s.Tests = append(s.Tests, test)
	}
	return s
}

func rollOfSteps(steps ...reaper.Step) roll {
	return rollOf(reaper.Result{Steps: steps}, []string{"a", "b"})
}

func (d difference) String() string {
	var parts []string
	for i, tests := range [][]entry{d.missing, d.skipped, d.ignored, d.added, d.edited} {
		if len(tests) > 0 {
			parts = append(parts, fmt.Sprint(strings.Fields("missing skipped ignored added edited")[i], names(tests)))
		}
	}
	return strings.Join(parts, " ")
}

const (
	goBulk  = "func TestBulk(t *testing.T) {\n\tif Price(10) != 40 {\n\t\tt.Fatal()\n\t}\n}\n"
	goTable = "func TestAll(t *testing.T) {\n\tcases := []c{\n\t\t{\"a few\", 2},\n\t\t{\"many\", 10},\n\t}\n}\n"
	pyBulk  = "@cases(1, 2)\ndef test_bulk(n):\n    assert price(n)\n"
	jsGroup = "describe('price', () => {\n  it('is low', () => low(1))\n  it('is high', () => high(9))\n})\n"
)

func always(entry) bool { return true }

func TestWhatBecameOfEachTest(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string // the test file, if it has changed
		base, now     []string
		want          string
	}{
		"nothing":            {base: []string{"TestA", "TestB skipped"}, now: []string{"TestA", "TestB skipped"}},
		"a skipped one goes": {base: []string{"TestA skipped"}},
		"a new one skips":    {now: []string{"TestA skipped"}, want: "added[TestA]"},
		"moved":              {base: []string{"x:TestA"}, now: []string{"y:TestA"}},
		"gone":               {base: []string{"TestA"}, want: "missing[TestA]"},
		"one of two alike":   {base: []string{"x:TestA", "y:TestA"}, now: []string{"y:TestA"}, want: "missing[TestA]"},
		"one of two twins":   {base: []string{"a", "a"}, now: []string{"a"}, want: "missing[a]"},
		"skipped":            {base: []string{"TestA"}, now: []string{"TestA skipped"}, want: "skipped[TestA]"},
		"moved and skipped":  {base: []string{"x:TestA"}, now: []string{"y:TestA skipped"}, want: "skipped[TestA]"},
		"failure ignored":    {base: []string{"TestA"}, now: []string{"TestA failed"}, want: "ignored[TestA]"},
		"a new one's too":    {now: []string{"TestA failed"}, want: "ignored[TestA] added[TestA]"},
		"as base does": {
			base: []string{"TestA failed"}, now: []string{"TestA failed", "TestB failed"}, want: "added[TestB]",
		},
		"a value in its name": {base: []string{"TestA/v1"}, now: []string{"TestA/v2"}},
		"a prefix becomes a group": {
			base: []string{"web/web - price - is low"}, now: []string{"web/price/is low"},
			want: "edited[web > price > is low]",
		},
		"fewer values": {
			base: []string{"TestA/1", "TestA/2"}, now: []string{"TestA/3"}, want: "missing[TestA > 2]",
		},
		"edited": {
			before: goBulk, after: strings.Replace(goBulk, "40", "4*10", 1),
			base: []string{"TestBulk"}, now: []string{"TestBulk"}, want: "edited[TestBulk]",
		},
		"only indented": {
			before: goBulk, after: strings.ReplaceAll(goBulk, "\t", "    "),
			base: []string{"TestBulk"}, now: []string{"TestBulk"},
		},
		"renamed": {
			before: goBulk, after: strings.Replace(goBulk, "Bulk", "Many", 1),
			base: []string{"TestBulk"}, now: []string{"TestMany"}, want: "edited[TestMany]",
		},
		"swapped for another": {
			before: goBulk, after: strings.NewReplacer("Bulk", "Two", "10", "2", "40", "10").Replace(goBulk),
			base: []string{"TestBulk"}, now: []string{"TestTwo"}, want: "missing[TestBulk] added[TestTwo]",
		},
		"a case renamed": {
			before: goTable, after: strings.Replace(goTable, "a few", "two", 1),
			base: []string{"TestAll/a_few"}, now: []string{"TestAll/two"}, want: "edited[TestAll > two]",
		},
		"a case swapped": {
			before: goTable, after: strings.Replace(goTable, `"many", 10`, `"none", 0`, 1),
			base: []string{"TestAll/many"}, now: []string{"TestAll/none"},
			want: "missing[TestAll > many] added[TestAll > none]",
		},
		"renamed with its cases": {
			before: pyBulk, after: strings.Replace(pyBulk, "bulk", "many", 1),
			base: []string{"test_bulk/[1]"}, now: []string{"test_many/[1]"}, want: "edited[test_many > [1]]",
		},
		"renamed and rewrapped": {
			before: jsGroup,
			after:  strings.Replace(jsGroup, "'is high', () => high(9)", "'up', () => {\n    high(9)\n  }", 1),
			base:   []string{"price/is high"}, now: []string{"price/up"}, want: "edited[price > up]",
		},
		"a template renamed": {
			before: strings.Replace(jsGroup, "'is low'", "`${kind} is low`", 1),
			after:  strings.Replace(jsGroup, "is low", "costs little", 1),
			base:   []string{"price/web is low"}, now: []string{"price/costs little"},
			want: "edited[price > costs little]",
		},
		"its group renamed": {
			before: jsGroup, after: strings.Replace(jsGroup, "price", "cost", 1),
			base: []string{"price/is low"}, now: []string{"cost/is low"},
		},
		"swapped within its group": {
			before: jsGroup, after: strings.Replace(jsGroup, "'is high', () => high(9)", "'works', () => {}", 1),
			base: []string{"price/is high"}, now: []string{"price/works"},
			want: "missing[price > is high] added[price > works]",
		},
	} {
		s := &source{old: index{}, new: index{}}
		s.old.add("file", c.before)
		s.new.add("file", c.after)
		got := compare(rollOfSteps(step("a", c.base...)), rollOfSteps(step("a", c.now...)), s, always)
		if got.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestATestThatFailsOnARedBaseMustStillRun(t *testing.T) {
	red := step("a", "TestA failed")
	red.Failure = &worktree.Failure{}
	got := compare(rollOfSteps(red), rollOfSteps(step("a", "TestA skipped")), &source{}, nil)
	if got.String() != "skipped[TestA]" {
		t.Error(got)
	}
}

func TestATestCountsOnceAcrossCommands(t *testing.T) {
	r := rollOfSteps(step("a", "TestA", "TestB skipped"), step("b", "TestA", "TestB"), step("not asked for", "TestC"))
	if got := fmt.Sprint(names(r.with(census.Passed)), len(r.tests)); got != "[TestA TestB] 2" {
		t.Error(got)
	}
}
