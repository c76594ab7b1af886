package reaper

import (
	"context"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/text"
)

// unmetGate stops work that, by its agent's own word, does not meet a criterion.
// It is the first work gate, so that no model is paid to find what has been admitted.
type unmetGate struct{}

func (unmetGate) Name() string { return "unmet criteria gate" }

func (g unmetGate) Inspect(_ context.Context, w Work) (*Finding, error) {
	f, _ := g.Recall(w.Record)
	return f, nil
}

func (unmetGate) Recall(r *store.Record) (f *Finding, decided bool) {
	unmet := r.Unwaived()
	isEmpty := !r.HasWork() && !r.NoChange // the diff gate stops that, and there is nothing to approve
	if len(unmet) == 0 || r.Undo || isEmpty {
		return nil, true
	}
	return Find(store.Unmet, "its agent says that this is not met: "+text.Head(strings.Join(unmet, "; "), 2<<10)), true
}
