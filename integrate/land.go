package integrate

import (
	"context"

	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
)

// Land is the Strategy that moves the base branch: in the user's checkout or, with push, on the remote.
type Land struct {
	Project *workspace.Project
	Events  event.Sink
	// Moved is told as soon as base has moved, before any record says so.
	Moved func(from, to string)

	trail trail
}

// SharedLane implements Strategy.
func (*Land) SharedLane() bool { return true }

// Onto implements Strategy.
func (*Land) Onto(_ context.Context, base workspace.Snapshot, _ string) (string, error) {
	return base.Base, nil
}

// Parents implements Strategy. They make a merge commit, unless the work is squashed.
func (s *Land) Parents(ctx context.Context, m Merge) ([]string, error) {
	squash, err := m.mustSquash(ctx, s.Project, s.trail.leadsTo(m.Base, m.Record.Fork))
	if squash || err != nil {
		return []string{m.Onto}, err
	}
	work, err := m.work(ctx)
	return []string{m.Onto, work}, err
}

// Deliver implements Strategy. It moves base to the last candidate, and records each task as done.
func (s *Land) Deliver(ctx context.Context, batch []*Candidate) (err error) {
	p := s.Project
	from, to := batch[0].Onto, batch[len(batch)-1].Commit
	noteReceipts(p, batch)
	if p.Config.Push {
		// A refusal may be a hiccup. But one that will be tried again anyway is not waited on.
		insist := len(batch) == 1 && batch[0].Record.Cause != store.Refused
		err = pushBase(ctx, p, s.Events, from, to, insist)
	} else {
		err = fastForward(ctx, p, from, to)
	}
	if err != nil {
		return err
	}
	s.trail.extend(from, to)
	s.Moved(from, to)
	crash.Point("base-moved")
	var records []*store.Record
	for _, c := range batch {
		noteDelivery(c.Record, c, s.Events, landingEvent(c, p.Config.BaseBranch))
		records = append(records, c.Record)
	}
	return RecordDone(ctx, p, records)
}

func landingEvent(c *Candidate, base string) event.Event {
	commit := git.Short(c.Commit)
	switch {
	case c.Record.Undo:
		return event.Event{Kind: event.Landed, Message: "reverted on " + base + " by " + commit}
	case c.Record.Reopened != "":
		return event.Event{Kind: event.Landed, Message: "amended on " + base + " by " + commit}
	case c.Record.NoChange:
		return event.Event{Kind: event.Unchanged, Message: "nothing to change; closed on " + base + " by " + commit}
	}
	return event.Event{Kind: event.Landed, Message: "landed on " + base + " as " + commit}
}

// Sync implements Strategy.
func (s *Land) Sync(ctx context.Context, _ bool) (Progress, error) {
	return Progress{}, FetchBase(ctx, s.Project)
}

// trail is the tips through which we have moved base since anyone else did. It spares asking git what base contains.
type trail struct {
	tip     string
	earlier map[string]bool
}

func (t *trail) extend(from, to string) {
	if t.tip != from {
		t.earlier = map[string]bool{}
	}
	t.tip = to
	t.earlier[from] = true
}

// leadsTo reports whether base is known to contain commit.
func (t *trail) leadsTo(base, commit string) bool { return base == t.tip && t.earlier[commit] }
