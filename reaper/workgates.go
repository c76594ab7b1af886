package reaper

import (
	"strings"

	"autobuild/backlog/store"
)

// WorkGates are the gates that are slow, or cost money. They look at each piece of work once, in order and in the
// background, before it joins the merge queue. Its methods belong to one goroutine.
type WorkGates struct {
	gates   []Gate
	results map[resultKey]*Finding // nil for a pass
}

// NewWorkGates lists the work gates. Those that ask a model are passed in, since this package cannot start sessions.
func NewWorkGates(asking ...Gate) WorkGates {
	return WorkGates{gates: append([]Gate{unmetGate{}}, asking...), results: map[resultKey]*Finding{}}
}

// Recaller is a work gate that keeps its results in the task's record, so that a kill repeats no paid call.
// The results of any other are kept in memory, for the run.
type Recaller interface {
	Gate
	// Recall returns what Inspect has found of a record's work, if it has decided. It must be quick.
	// Inspect is run until it has.
	Recall(*store.Record) (f *Finding, decided bool)
}

// resultKey is all that a result depends on. If any of it changes, the gate looks again.
type resultKey struct{ gate, task, taskText, work, approvals string }

func keyOf(gate Gate, r *store.Record) resultKey {
	return resultKey{gate.Name(), r.Task, r.Hash, r.Work, strings.Join(r.Approved, "\n")}
}

// Remember keeps what a gate has found of a record's work. f is nil if that passed.
func (g WorkGates) Remember(gate Gate, r *store.Record, f *Finding) {
	if _, keepsItsOwn := gate.(Recaller); !keepsItsOwn {
		g.results[keyOf(gate, r)] = f
	}
}

// Stopping returns the first gate that a record's work has not passed, or nil if it has passed them all.
// With no finding, that gate has yet to decide.
func (g WorkGates) Stopping(r *store.Record) (Gate, *Finding) {
	for _, gate := range g.gates {
		f, decided := g.recall(gate, r)
		if f != nil {
			return gate, f
		}
		if !decided {
			return g.screened(gate, r)
		}
	}
	return nil, nil
}

// screened puts the secret gate before one that has yet to look, so that no model is sent a secret.
func (g WorkGates) screened(gate Gate, r *store.Record) (Gate, *Finding) {
	if f, decided := g.recall(secretGate{}, r); f != nil || !decided {
		return secretGate{}, f
	}
	return gate, nil
}

func (g WorkGates) recall(gate Gate, r *store.Record) (f *Finding, decided bool) {
	if recaller, ok := gate.(Recaller); ok {
		return recaller.Recall(r)
	}
	f, decided = g.results[keyOf(gate, r)]
	return f, decided
}
