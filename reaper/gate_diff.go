package reaper

import (
	"context"

	"autobuild/backlog/store"
)

// diffGate stops work that changes nothing, unless it is confirmed that its task needs no change.
type diffGate struct{}

func (diffGate) Name() string { return "diff gate" }

func (diffGate) Inspect(_ context.Context, w Work) (*Finding, error) {
	r := w.Record
	switch {
	case len(w.Changes) > 0, r.Undo: // an undo reopens its task, even with no code to take back
		return nil, nil
	case r.NoChangeConfirmed():
		return staleCitation(w)
	case r.Summary != "":
		return Find(store.NoDiff, "the work changes nothing; its session said "+quoted(r.Summary, 500)), nil
	}
	return Find(store.NoDiff, "the work changes nothing"), nil
}

// staleCitation sends a task back for another second look, if base no longer has what the last one cited.
func staleCitation(w Work) (*Finding, error) {
	if w.Record.Verification.Approved {
		return nil, nil
	}
	for _, c := range w.Record.Verification.Citations {
		fault, err := CitationFault(w.Repo, w.Tree, c)
		if err != nil {
			return nil, err
		}
		if fault != "" {
			return Find(store.NothingToChange, "base has changed since its second look: "+fault), nil
		}
	}
	return nil, nil
}
