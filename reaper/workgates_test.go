package reaper

import (
	"testing"

	"autobuild/backlog/store"
)

// paidGate has decided once the record holds a verdict.
type paidGate struct{ fixedGate }

func (paidGate) Recall(r *store.Record) (*Finding, bool) { return nil, r.Verification.Name != "" }

func TestWorkPassesTheGatesInTurn(t *testing.T) {
	free, paid := fixedGate{name: "free"}, paidGate{fixedGate{name: "paid"}}
	g := WorkGates{gates: []Gate{free, paid}, results: map[resultKey]*Finding{}}
	r := &store.Record{Task: "a"}
	expect := func(when string, wantGate Gate, wantFinding *Finding) {
		t.Helper()
		if gate, f := g.Stopping(r); gate != wantGate || f != wantFinding {
			t.Errorf("%s it stops at %v, for %v", when, gate, f)
		}
	}
	expect("at first", secretGate{}, nil)

	g.Remember(secretGate{}, r, nil)
	expect("with no secret", free, nil)

	rejection := Find(store.ChecksFailed, "no")
	g.Remember(free, r, rejection)
	expect("once rejected", free, rejection)

	r.Work = "repaired"
	g.Remember(secretGate{}, r, nil)
	expect("after a repair", free, nil)

	g.Remember(free, r, nil)
	g.Remember(paid, r, nil)
	expect("with no verdict in the record", paid, nil)

	r.Verification.Name = "verdict"
	expect("with one", nil, nil)
}
