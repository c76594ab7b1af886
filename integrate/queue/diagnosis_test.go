package queue

import (
	"testing"

	"autobuild/session/worktree"
)

func TestDiagnosis(t *testing.T) {
	t.Parallel()
	// Runs are written as a letter for the subject, in upper case where it fails.
	letters := map[subject]byte{theWork: 'w', theWorkAfresh: 'a', itsBase: 'b', lastGood: 'g'}
	test := []string{"test"}
	for name, c := range map[string]struct {
		known diagnosis
		hangs bool
		runs  string
		want  outcome
	}{
		"a flake":                       {runs: "w", want: workPasses},
		"a fault":                       {runs: "WbA", want: workFails},
		"an outage that ends meanwhile": {runs: "Wba", want: workPasses},
		"a known flake":                 {known: diagnosis{flaky: test}, runs: "WbAWw", want: workPasses},
		"a fault under a known flake":   {known: diagnosis{flaky: test}, runs: "WbAWW", want: workFails},
		"the task's own check":          {known: diagnosis{ownChecks: test}, runs: "WA", want: workFails},
		"an own check in an outage": {
			known: diagnosis{ownChecks: test, passedElsewhere: test}, runs: "WG", want: outage,
		},
		"a red base":                {runs: "WBB", want: redBase},
		"a flake on base":           {runs: "WBbA", want: workFails},
		"a base that passed before": {known: diagnosis{baseWasGood: true}, runs: "WB", want: outage},
		"a new base in an outage":   {known: diagnosis{hasLastGood: true}, runs: "WBG", want: outage},
		"a new base that is red":    {known: diagnosis{hasLastGood: true}, runs: "WBgB", want: redBase},
		"a hang":                    {hangs: true, runs: "Wb", want: workFails},
		"the same hang again":       {known: diagnosis{hungBefore: true}, hangs: true, runs: "b", want: workFails},
		"a base that hangs":         {hangs: true, runs: "WB", want: redBase},
	} {
		failure, left := &worktree.Failure{Command: "test", TimedOut: c.hangs}, c.runs
		c.known.check = func(s subject) (*worktree.Failure, error) {
			if left == "" || left[0]|' ' != letters[s] {
				t.Fatalf("%s: %c is checked where %q should follow", name, letters[s], left)
			}
			passes := left[0] == letters[s]
			left = left[1:]
			if passes {
				return nil, nil
			}
			return failure, nil
		}
		got, err := c.known.run(failure)
		if got.outcome != c.want || left != "" || err != nil {
			t.Errorf("%s: outcome %d, not %d, with %q not checked (%v)", name, got.outcome, c.want, left, err)
		}
	}
}

func TestOnlySomeConclusionsMayBeClashes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		outcome outcome
		output  string
		want    bool
	}{
		{workFails, "listen tcp :8080: bind: Address already in use", true},
		{workFails, "want 3, got 4", false},
		{redBase, "want 3, got 4", true},
		{workPasses, "", false},
	} {
		r := conclusion{outcome: c.outcome, work: &worktree.Failure{Output: c.output}}
		if r.mayBeClash() != c.want {
			t.Errorf("%+v", c)
		}
	}
}
