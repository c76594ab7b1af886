package integrate

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"autobuild/integrate/forge"
)

func TestPlanMergesOnlyWhatIsSafe(t *testing.T) {
	now, wait := time.Now(), patience{grace: time.Minute, checks: time.Hour}
	pulls := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) pull {
		seldom := func() bool { return rapid.IntRange(0, 5).Draw(t, "odds") == 5 }
		p := pull{state: forge.StateOpen, published: !seldom(), draft: seldom(), elsewhere: seldom(), vetoed: seldom(), stack: stack{behind: seldom()}}
		p.ci = rapid.SampledFrom([]forge.CIState{forge.CIPassed, forge.CINone, forge.CIPending, forge.CIFailed}).Draw(t, "ci")
		p.pushed = now.Add(-rapid.SampledFrom([]time.Duration{2 * time.Hour, 30 * time.Second, 0}).Draw(t, "age"))
		if seldom() {
			p.needs = []string{"parent"}
		}
		return p
	}), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		all := pulls.Draw(t, "pulls")
		r := plan(all, false, wait, now)
		for _, i := range r.merge {
			p := all[i]
			green := p.ci == forge.CIPassed || p.ci == forge.CINone && now.Sub(p.pushed) > wait.grace
			if !green || p.behind || p.draft || p.elsewhere || p.vetoed || !p.published || len(p.needs) > 0 {
				t.Fatalf("it would merge %+v", p)
			}
		}
		if r.update >= 0 && (len(r.merge) > 0 || !all[r.update].behind) {
			t.Fatalf("it would update %+v for nothing", all[r.update])
		}
		for i := range all { // the forge refuses them all, and goes on refusing
			all[i].refused = now
		}
		if r := plan(all, false, wait, now.Add(2*wait.checks)); r.waiting && r.update < 0 {
			t.Fatalf("it would wait for ever: %q", r.why)
		}
	})
}

func TestPlanPassesAPullRequestThatIsStuck(t *testing.T) {
	now := time.Now()
	next := pull{state: forge.StateOpen, published: true, ci: forge.CIPassed, stack: stack{behind: true}}
	for _, c := range []struct {
		ahead  pull
		update int
	}{
		{pull{ci: forge.CIPending, pushed: now}, -1},
		{pull{ci: forge.CIPassed, refused: now}, -1},
		{pull{ci: forge.CIPending}, 1},
		{pull{ci: forge.CIFailed, pushed: now}, 1},
		{pull{ci: forge.CIPassed, refused: now.Add(-time.Hour)}, 1},
	} {
		c.ahead.state, c.ahead.published = forge.StateOpen, true
		if r := plan([]pull{c.ahead, next}, false, patience{time.Minute, time.Hour}, now); r.update != c.update || !r.waiting {
			t.Errorf("behind %+v the plan is %+v", c.ahead, r)
		}
	}
}
