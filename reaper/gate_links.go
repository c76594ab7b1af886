package reaper

import (
	"context"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
)

// linkGate stops a link that would lead the checks to the user's checkout, where a fresh clone has nothing.
type linkGate struct{}

func (linkGate) Name() string { return "link gate" }

func (linkGate) Inspect(_ context.Context, w Work) (*Finding, error) {
	if w.Record.Undo {
		return nil, nil
	}
	for _, c := range w.Changes {
		if c.New.Mode != git.ModeLink {
			continue
		}
		link, err := w.Repo.Read(c.New.ID)
		if err != nil {
			return nil, err
		}
		if w.Pool.LinksToLocalCheckout(c.Path, string(link.Data)) {
			reason := text.Line(c.Path) + " is a link into a checkout on this machine; make it relative, or remove it"
			return Find(store.ChecksFailed, reason, c.Path), nil
		}
	}
	return nil, nil
}
