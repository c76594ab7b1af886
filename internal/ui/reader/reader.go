// Package reader is the full-screen view of the work that a person has not yet read.
package reader

import (
	"context"
	"os/signal"
	"slices"

	"autobuild/internal/scheduler"
	"autobuild/internal/status/review"
	"autobuild/internal/text"
	"autobuild/internal/ui"
	"autobuild/internal/ui/tui"
	"autobuild/internal/workspace"
)

// Outcome is what a person's keys have set going.
type Outcome struct {
	Reverted []string // the tasks whose reverts are queued, in that order; they have yet to pass the checks
	NeedsRun bool     // something was amended, answered, approved or retried, and waits for a run
}

// Walk shows the items one by one, until a person has been through them or leaves. Then it says what was done.
// The outcome holds even with an error.
func Walk(ctx context.Context, u *ui.UI, p *workspace.Project, items []*review.Item) (Outcome, error) {
	if len(items) == 0 {
		return Outcome{}, nil
	}
	m := newModel(context.WithoutCancel(ctx), p, items)
	ctx, stop := signal.NotifyContext(ctx, scheduler.Interrupts...) // so that the terminal is given back
	defer stop()
	err := tui.Show(ctx, u, m)
	m.sumUp(u)
	return m.outcome, err
}

// sumUp says what was done, and what is left.
func (m *model) sumUp(u *ui.UI) {
	done := map[review.Action][]string{review.Revert: m.outcome.Reverted}
	left := 0
	for _, e := range m.entries {
		switch {
		case e.done == "" && !e.Read && e.HasAnythingToRead():
			left++
		case e.done != review.Revert:
			done[e.done] = append(done[e.done], e.ID)
		}
	}
	for _, verb := range verbs {
		if ids := done[verb.action]; len(ids) > 0 {
			u.Say("%s %s: %s", verb.past, text.Count(len(ids), "task"), text.List(ids))
		}
	}
	for _, e := range m.entries {
		if e.done == review.Accept && e.Stage != review.Landed {
			u.Say("%s", stillWaits(e.Item))
		}
	}
	if left > 0 {
		u.Say("%s left to read: %s", text.Count(left, "task"), m.project.ReviewCommand())
	} else if slices.ContainsFunc(m.entries, func(e *entry) bool { return e.done != "" }) {
		u.Say("You have been through them all.")
	}
	const moreThanANight = 200
	if left > moreThanANight {
		u.Say("To mark them all as read, and start from today: %s --accept --all", m.project.ReviewCommand())
	}
}
