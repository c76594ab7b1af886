package integrate

import (
	"context"
	"errors"
	"slices"
	"time"

	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// networkTimeout bounds one fetch or push.
const networkTimeout = 10 * time.Minute

const dryRun = "--dry-run"

var fetchArgs = []string{"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-maintenance"}

func trackingRef(p *workspace.Project, branch string) string {
	return "refs/remotes/" + p.Config.Remote + "/" + branch
}

// retrying calls try until it succeeds, reports that another try is of no use, or integration_max_retries are spent.
func retrying(ctx context.Context, p *workspace.Project, try func() (again bool, err error)) error {
	for n := 0; ; n++ {
		again, err := try()
		if err == nil || !again || n >= p.Config.IntegrationMaxRetries {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Second << min(n, 5)):
		}
	}
}

// network runs a git command that talks to the remote about one branch.
func network(ctx context.Context, p *workspace.Project, branch string, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	if err := p.Covered(p.Config.BaseBranch, []string{trackingRef(p, branch)}, func() error { return step(ctx) }); err != nil {
		return errors.New(text.Head(text.Line(text.Redact(err.Error())), 500))
	}
	return nil
}

func fetch(ctx context.Context, p *workspace.Project, branch string) error {
	return network(ctx, p, branch, func(ctx context.Context) error {
		args := slices.Concat(fetchArgs, []string{"--", p.Config.Remote, "+refs/heads/" + branch + ":" + trackingRef(p, branch)})
		_, err := p.Repo.Run(ctx, args...)
		return err
	})
}

// push sets a branch on the remote to commit, if it is at old there. An empty old means that it must not exist.
func push(ctx context.Context, p *workspace.Project, branch, old, commit string, flags ...string) error {
	return network(ctx, p, branch, func(ctx context.Context) error {
		if commit != "" && !slices.Contains(flags, dryRun) {
			if err := p.Repo.PushLFS(ctx, p.Config.Remote, commit); err != nil {
				return err
			}
		}
		ref := "refs/heads/" + branch
		args := slices.Concat([]string{"push", "--quiet", "--no-follow-tags", "--force-with-lease=" + ref + ":" + old}, flags)
		_, err := p.Repo.WithHooks().Run(ctx, append(args, "--", p.Config.Remote, commit+":"+ref)...)
		return err
	})
}

// TrialPush asks the remote whether it would take a push, and changes nothing.
func TrialPush(ctx context.Context, p *workspace.Project, base string) error {
	return push(ctx, p, "autobuild/rehearsal", "", base, dryRun)
}

// FetchBase brings base up to date with the remote, if it lives there.
func FetchBase(ctx context.Context, p *workspace.Project) error {
	if p.RemoteURL == "" {
		return nil
	}
	return retrying(ctx, p, func() (bool, error) { return true, fetch(ctx, p, p.Config.BaseBranch) })
}

// Unpushed fails if the local base has commits that the remote's lacks.
func Unpushed(ctx context.Context, p *workspace.Project) error {
	local, err1 := p.Repo.Resolve(p.LocalRef())
	remote, err2 := p.Repo.Resolve(p.BaseRef())
	if err := errors.Join(err1, err2); err != nil || local == "" {
		return err
	}
	if pushed, err := p.Repo.Contains(ctx, remote, local); pushed || err != nil {
		return err
	}
	c := p.Config
	return reaper.Haltf("%s has commits that %s lacks; push them with: git pull --rebase %[4]s %[3]s && git push %[4]s %[3]s",
		c.BaseBranch, c.Remote, text.Quote(c.BaseBranch), text.Quote(c.Remote))
}

// refusal is a push that failed though the remote is there, and would take a push of base as it is.
type refusal struct{ error }

// pushBase lands by pushing: the remote's branch is the truth, and the local one follows.
// Only with insist is a refusal tried again.
func pushBase(ctx context.Context, p *workspace.Project, events event.Sink, from, to string, insist bool) error {
	if err := Unpushed(ctx, p); err != nil {
		return err
	}
	err := retrying(ctx, p, func() (bool, error) {
		err := tryPush(ctx, p, from, to)
		if _, refused := errors.AsType[refusal](err); refused {
			return insist, err
		}
		return !errors.Is(err, errMoved), err
	})
	_, refused := errors.AsType[refusal](err)
	switch {
	case err == nil:
		return FollowBase(ctx, p, events)
	case refused || errors.Is(err, errMoved):
		return err
	}
	return reaper.Haltf("cannot push %s: %w", p.Config.BaseBranch, err)
}

// tryPush pushes base once. Git says the same for a lost reply, a lost lease, an outage and a refusal, so it looks.
func tryPush(ctx context.Context, p *workspace.Project, from, to string) error {
	pushErr := push(ctx, p, p.Config.BaseBranch, from, to)
	crash.Point("base-pushed")
	tip, err := p.Repo.Resolve(p.BaseRef())
	if tip == to || err != nil {
		return err
	}
	if err := fetch(ctx, p, p.Config.BaseBranch); err != nil {
		return errors.Join(pushErr, err)
	}
	tip, err = p.Repo.Resolve(p.BaseRef())
	switch {
	case err != nil:
		return errors.Join(pushErr, err)
	case tip == from && pushErr != nil && TrialPush(ctx, p, from) == nil:
		return refusal{pushErr}
	case tip == from && pushErr != nil:
		return pushErr
	}
	if arrived, err := p.Repo.Contains(ctx, tip, to); arrived || err != nil {
		return err
	}
	return errMoved
}

// FollowBase fast-forwards the local base to the remote's, when landings are pushed.
func FollowBase(ctx context.Context, p *workspace.Project, events event.Sink) error {
	local, err1 := p.Repo.Resolve(p.LocalRef())
	remote, err2 := p.Repo.Resolve(p.BaseRef())
	if err := errors.Join(err1, err2); err != nil || !p.Config.Push || local == "" || remote == "" {
		return err
	}
	if behind, err := p.Repo.Contains(ctx, remote, local); !behind {
		return err
	}
	err := fastForward(ctx, p, local, remote)
	if blocked, ok := errors.AsType[*obstacle](err); ok {
		events.Say(event.Warning, "", "your "+p.Config.BaseBranch+" stays behind the remote's: "+blocked.Error())
	} else if !errors.Is(err, errMoved) {
		return err
	}
	return nil
}
