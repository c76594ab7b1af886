package pr

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"autobuild/integrate/forge"
)

func TestPlanMergesOnlyWhatIsSafe(t *testing.T) {
	now, wait := time.Now(), patience{grace: time.Minute, checks: time.Hour}
	pulls := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) facts {
		seldom := func() bool { return rapid.IntRange(0, 5).Draw(t, "odds") == 5 }
		p := facts{state: forge.StateOpen, published: !seldom(), draft: seldom(), elsewhere: seldom(), vetoed: seldom()}
		p.unchecked = seldom()
		p.behind = seldom()
		states := []forge.CIState{forge.CIPassed, forge.CINone, forge.CIPending, forge.CIFailed}
		p.ci = rapid.SampledFrom(states).Draw(t, "ci")
		p.pushed = now.Add(-rapid.SampledFrom([]time.Duration{2 * time.Hour, 30 * time.Second, 0}).Draw(t, "age"))
		if seldom() {
			p.needs = []string{"parent"}
		}
		return p
	}), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		all := pulls.Draw(t, "pulls")
		r := planMerges(all, false, wait, now)
		for _, i := range r.merge {
			p := all[i]
			green := p.ci == forge.CIPassed || p.ci == forge.CINone && now.Sub(p.pushed) > wait.grace
			heldByPerson := p.draft || p.elsewhere || p.vetoed
			if p.unchecked {
				t.Fatalf("it would merge %+v with no checks", p)
			}
			ready := p.published && !p.behind && len(p.needs) == 0
			if !green || heldByPerson || !ready {
				t.Fatalf("it would merge %+v", p)
			}
		}
		if r.update >= 0 && (len(r.merge) > 0 || !all[r.update].behind) {
			t.Fatalf("it would update %+v for nothing", all[r.update])
		}
		for i := range all { // the forge refuses them all, and goes on refusing
			all[i].refused = now
		}
		if r := planMerges(all, false, wait, now.Add(2*wait.checks)); r.waiting && r.update < 0 {
			t.Fatalf("it would wait for ever: %q", r.why)
		}
	})
}

func TestPlanPassesAPullRequestThatIsStuck(t *testing.T) {
	now := time.Now()
	next := facts{state: forge.StateOpen, published: true, ci: forge.CIPassed, stack: stack{behind: true}}
	for _, c := range []struct {
		ahead  facts
		update int
	}{
		{facts{ci: forge.CIPending, pushed: now}, -1},
		{facts{ci: forge.CIPassed, refused: now}, -1},
		{facts{ci: forge.CIPending}, 1},
		{facts{ci: forge.CIFailed, pushed: now}, 1},
		{facts{ci: forge.CIPassed, refused: now.Add(-time.Hour)}, 1},
	} {
		c.ahead.state, c.ahead.published = forge.StateOpen, true
		r := planMerges([]facts{c.ahead, next}, false, patience{time.Minute, time.Hour}, now)
		if r.update != c.update || !r.waiting {
			t.Errorf("behind %+v the plan is %+v", c.ahead, r)
		}
	}
}

func TestNextStep(t *testing.T) {
	behind := stack{behind: true}
	for name, c := range map[string]struct {
		facts facts
		want  step
	}{
		"merged, whatever else":           {facts{state: forge.StateMerged, deleted: true}, finish},
		"closed":                          {facts{state: forge.StateClosed, overtaken: true}, abandon},
		"its branch was deleted":          {facts{deleted: true}, abandon},
		"a person pushed":                 {facts{overtaken: true, edited: true}, takeCommits},
		"its parent is not ready":         {facts{unready: true, edited: true}, nothing},
		"its text changed":                {facts{edited: true}, rebuild},
		"it conflicts":                    {facts{stack: stack{conflicts: true}}, rebuild},
		"what it stands on was rewritten": {facts{stack: stack{adrift: true}}, rebuild},
		"merely behind":                   {facts{published: true, stack: behind}, nothing},
		"behind, and a child needs base":  {facts{published: true, stack: behind, needed: true}, rebuild},
		"behind a base that was red":      {facts{published: true, stack: behind, inherited: true}, rebuild},
		"its parent must catch up first": {
			facts{published: true, stack: behind, needed: true, needs: []string{"a"}}, nothing,
		},
		"not pushed yet":              {facts{asked: true}, publish},
		"a review asks for changes":   {facts{published: true, asked: true}, repair},
		"it fails the forge's checks": {facts{published: true, ci: forge.CIFailed}, repair},
		"and so does its base":        {facts{published: true, ci: forge.CIFailed, inherited: true}, nothing},
		"an undo is never repaired":   {facts{published: true, ci: forge.CIFailed, undo: true}, nothing},
	} {
		if got := c.facts.nextStep(); got != c.want {
			t.Errorf("%s: step %d, want %d", name, got, c.want)
		}
	}
}
