package reaper

import (
	"context"

	"autobuild/backlog/store"
)

// diffGate stops work that changes nothing, whatever its session said.
type diffGate struct{}

func (diffGate) Name() string { return "diff gate" }

func (diffGate) Inspect(_ context.Context, w Work) (*Finding, error) {
	if len(w.Changes) == 0 {
		return Find(store.NoDiff, "the work changes nothing"), nil
	}
	return nil, nil
}
