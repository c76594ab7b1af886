package integrate

import (
	"context"
	"time"

	"autobuild/internal/event"
	"autobuild/internal/workspace"
)

// Advance moves base to a commit that a person's command has made on top of it, as a landing would.
// ErrMoved, an *Obstacle and a Refusal say that base has not taken it.
func Advance(ctx context.Context, p *workspace.Project, events event.Sink, from, to string) error {
	if err := recoverIfIdle(ctx, p); err != nil {
		return err
	}
	if p.Config.Push {
		return pushBase(ctx, p, events, from, to, false)
	}
	return fastForward(ctx, p, from, to)
}

// recoverIfIdle clears away what a killed command left half done, unless a run is there to own those steps.
func recoverIfIdle(ctx context.Context, p *workspace.Project) error {
	lease, err := p.Committing().Take(time.Minute)
	if err != nil {
		return err
	}
	defer lease.Abandon()
	if p.Supervisor(p.Config.BaseBranch).Held() {
		return nil
	}
	return Recover(ctx, p)
}
