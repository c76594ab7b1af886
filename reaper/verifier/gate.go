// Package verifier has the gates at which a fresh, read-only session judges work. The verifier tries to show that
// it does not do its task. An inquiry asks whether the task wants what the work does to base's tests.
// A second look asks whether a task really needs no change.
//
// It is not part of autobuild's library: its names may change in any release.
package verifier

import (
	"context"
	"errors"
	"fmt"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session"
	"autobuild/session/prompt"
)

// Kind is the verifier's kind of session.
const Kind = "verifier"

// Choice is the agent and model that verify.
func Choice(c config.Config) session.Choice {
	return session.Choice{Agent: c.VerifierAgent, Model: c.VerifierModel}.Complete(c)
}

// Gates are all of this package's gates, in the order in which work meets them.
func Gates(p *workspace.Project, events event.Sink) (reaper.WorkGates, error) {
	secondLook, secondLookErr := NewSecondLookGate(p, events)
	verifier, verifierErr := NewGate(p, events)
	inquiry, inquiryErr := NewInquiryGate(p, events)
	return reaper.NewWorkGates(secondLook, verifier, inquiry), errors.Join(secondLookErr, verifierErr, inquiryErr)
}

// Gate is the verifier, as a reaper.Recaller. It keeps its verdict in the task's record.
type Gate struct {
	p      *workspace.Project
	prompt prompt.Prompt
	events event.Sink
}

// NewGate reads the verifier's prompt once, since the checkout is a person's to change.
func NewGate(p *workspace.Project, events event.Sink) (*Gate, error) {
	loaded, err := prompt.Load(p.Repo.Dir, Kind)
	return &Gate{p: p, prompt: loaded, events: events}, err
}

// Name implements reaper.Gate.
func (g *Gate) Name() string { return Kind }

// Recall implements reaper.Recaller.
func (g *Gate) Recall(r *store.Record) (f *reaper.Finding, decided bool) {
	if !g.mustJudge(r) {
		return nil, true
	}
	f = storedFinding(r)
	return f, f != nil
}

// mustJudge reports whether a record's work must not go to the checks as it is.
// Work that changes nothing may go, since a gate that costs nothing stops it.
func (g *Gate) mustJudge(r *store.Record) bool {
	if !g.p.Config.Verifier || r.Undo {
		return false
	}
	if r.Cleared() || !r.HasWork() {
		return false
	}
	changes, err := g.p.Changes(r.Fork, r.Work)
	return len(changes) > 0 || err != nil
}

// Inspect implements reaper.Gate. It carries on the verification of the work, or begins it.
// After a *query.Failure there is no verdict yet, and the next call goes on from there.
// store.ErrStale means that the task has moved on.
func (g *Gate) Inspect(ctx context.Context, w reaper.Work) (*reaper.Finding, error) {
	g.events.Say(event.Verifying, w.Task.ID, "the verifier is reading its work")
	r, err := g.verify(ctx, w)
	if err != nil {
		return nil, err
	}
	announceVerdict(g.events, "the verifier's", r)
	return storedFinding(r), nil
}

func announceVerdict(events event.Sink, whose string, r *store.Record) {
	v := r.Verification
	spend := text.Spend(v.CostUSD, v.Estimate, v.Unpriced)
	events.Emit(event.Event{
		Kind: event.Verified, Task: r.Task, Cause: string(v.Outcome), CostUSD: v.CostUSD,
		Message: fmt.Sprintf("%s verdict: %s (%s)", whose, v.Outcome, spend),
	})
}
