package integrate

import (
	"context"
	"errors"

	"github.com/cenkalti/backoff/v5"

	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// This file lands by pushing: the remote's base branch is the truth, and the local one follows.

// baseTips are the local base branch and the remote's, as it was last fetched.
func baseTips(p *workspace.Project) (local, remote string, err error) {
	local, err = p.Repo.Resolve(p.LocalRef())
	if err != nil {
		return "", "", err
	}
	remote, err = p.Repo.Resolve(p.BaseRef())
	return local, remote, err
}

// Unpushed fails if the local base has commits that the remote's lacks.
func Unpushed(ctx context.Context, p *workspace.Project) error {
	local, remote, err := baseTips(p)
	if err != nil || local == "" {
		return err
	}
	if pushed, err := p.Repo.Contains(ctx, remote, local); pushed || err != nil {
		return err
	}
	c := p.Config
	unpushed, err := p.Unpushed(ctx)
	if err != nil {
		return err
	}
	if unpushed.Merged != "" {
		return reaper.Haltf("%s has merged commits of your %s under other ids; type: %s",
			c.Remote, c.BaseBranch, CatchUpCommand(p, unpushed.Merged))
	}
	if IsProtected(ctx, p, c.BaseBranch) {
		return reaper.Haltf("%s has commits that %s lacks, and is protected there; offer them with: %s "+
			"(if it refuses your pushes, landings need integration: pr too)", c.BaseBranch, c.Remote, Propose)
	}
	where := text.Quote(c.Remote) + " " + text.Quote(c.BaseBranch)
	return reaper.Haltf("%s has commits that %s lacks; push them with: git pull --rebase %s && git push %[3]s",
		c.BaseBranch, c.Remote, where)
}

// pushBase moves the remote's base. Only with insist is a Refusal tried again.
func pushBase(ctx context.Context, p *workspace.Project, events event.Sink, from, to string, insist bool) error {
	if err := Unpushed(ctx, p); err != nil {
		return err
	}
	err := retrying(ctx, p, func() error {
		err := tryPushBase(ctx, p, from, to)
		if isRefusal(err) && !insist || errors.Is(err, ErrMoved) {
			return backoff.Permanent(err)
		}
		return err
	})
	switch {
	case err == nil:
		return FollowBase(ctx, p, events)
	case isRefusal(err) || errors.Is(err, ErrMoved):
		return err
	}
	return reaper.Haltf("cannot push %s: %w", p.Config.BaseBranch, err)
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[Refusal](err)
	return refused
}

// tryPushBase pushes base once, and looks at what came of that.
func tryPushBase(ctx context.Context, p *workspace.Project, from, to string) error {
	pushErr := pushOnce(ctx, p, p.Config.BaseBranch, from, to)
	crash.Point("base-pushed")
	tip, err := p.Repo.Resolve(p.BaseRef())
	if tip == to || err != nil {
		return err
	}
	if err := fetch(ctx, p, p.Config.BaseBranch); err != nil {
		return errors.Join(pushErr, err)
	}
	tip, err = p.Repo.Resolve(p.BaseRef())
	if err != nil {
		return errors.Join(pushErr, err)
	}
	if tip == from && pushErr != nil {
		if RehearsePush(ctx, p, from) == nil {
			return Refusal{pushErr}
		}
		return pushErr
	}
	if arrived, err := p.Repo.Contains(ctx, tip, to); arrived || err != nil {
		return err
	}
	return ErrMoved
}

// FollowBase fast-forwards the local base to the remote's, when landings are pushed.
func FollowBase(ctx context.Context, p *workspace.Project, events event.Sink) error {
	if !p.Config.Push {
		return nil
	}
	local, remote, err := baseTips(p)
	if err != nil || local == "" || remote == "" {
		return err
	}
	if behind, err := p.Repo.Contains(ctx, remote, local); !behind {
		return err
	}
	err = fastForward(ctx, p, local, remote)
	if blocked, ok := errors.AsType[*Obstacle](err); ok {
		events.Say(event.Warning, "", "your "+p.Config.BaseBranch+" stays behind the remote's: "+blocked.Error())
		return nil
	}
	if errors.Is(err, ErrMoved) {
		return nil
	}
	return err
}
