package integrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"autobuild/backlog/store"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// This file is every exchange with the git remote.

// networkTimeout bounds one fetch or push.
const networkTimeout = 10 * time.Minute

const dryRun = "--dry-run"

// taskBranchPrefix holds the remote's task branches as they were last fetched.
// They are kept apart from git's own, which a person's fetch could move while we look at them.
const taskBranchPrefix = "refs/autobuild/remote/"

// fetchCommand is a git fetch that does only what its arguments say, whatever the user's settings.
func fetchCommand(args ...string) []string {
	return append([]string{
		"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head",
		"--no-recurse-submodules", "--no-auto-maintenance",
	}, args...)
}

func trackingRef(p *workspace.Project, branch string) string {
	return "refs/remotes/" + p.Config.Remote + "/" + branch
}

func trackingSpec(p *workspace.Project, branch string) string {
	return "+refs/heads/" + branch + ":" + trackingRef(p, branch)
}

func doubling(first, longest time.Duration) backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: first, Multiplier: 2, MaxInterval: longest}
}

// retrying calls try until it succeeds, returns a backoff.Permanent error, or integration_max_retries are spent.
func retrying(ctx context.Context, p *workspace.Project, try func() error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, try() },
		backoff.WithBackOff(doubling(time.Second, 32*time.Second)),
		backoff.WithMaxTries(uint(p.Config.IntegrationMaxRetries)+1),
		backoff.WithMaxElapsedTime(0))
	return err
}

// network runs a step that talks to the remote about one branch. Its error is short, and holds no secret.
func network(ctx context.Context, p *workspace.Project, branch string, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	err := p.Covered(p.Config.BaseBranch, []string{trackingRef(p, branch)}, func() error { return step(ctx) })
	if err != nil {
		return errors.New(text.Head(text.Line(text.Redact(err.Error())), 500))
	}
	return nil
}

func fetch(ctx context.Context, p *workspace.Project, branch string) error {
	return network(ctx, p, branch, func(ctx context.Context) error {
		_, err := p.Repo.Run(ctx, fetchCommand("--", p.Config.Remote, trackingSpec(p, branch))...)
		return err
	})
}

// FetchBase brings base up to date with the remote, if it lives there.
func FetchBase(ctx context.Context, p *workspace.Project) error {
	if p.RemoteURL == "" {
		return nil
	}
	return retrying(ctx, p, func() error { return fetch(ctx, p, p.Config.BaseBranch) })
}

// FetchTaskBranches fetches base and every task's branch in one exchange, and returns their tips by task.
// If the remote cannot be reached, the error is ErrUnreachable.
func FetchTaskBranches(ctx context.Context, p *workspace.Project) (map[string]string, error) {
	base := p.Config.BaseBranch
	command := fetchCommand("--prune", "--no-prune-tags", "--refmap=", "--", p.Config.Remote,
		trackingSpec(p, base), "+"+store.BranchRef("*")+":"+taskBranchPrefix+"*")
	fetchAll := func(ctx context.Context) error {
		return p.Covered(base, []string{"packed-refs"}, func() error {
			_, err := p.Repo.Run(ctx, command...)
			return err
		})
	}
	if err := retrying(ctx, p, func() error { return network(ctx, p, base, fetchAll) }); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return p.Repo.Refs(ctx, taskBranchPrefix)
}

// ErrUnreachable means that the remote is down, which is no task's fault.
var ErrUnreachable = errors.New("cannot fetch from the remote")

// FetchObjects fetches what a ref of the remote points at, and stores no ref.
func FetchObjects(ctx context.Context, p *workspace.Project, ref string) error {
	return network(ctx, p, p.Config.BaseBranch, func(ctx context.Context) error {
		_, err := p.Repo.Run(ctx, fetchCommand("--refmap=", "--", p.Config.Remote, ref)...)
		return err
	})
}

// RemoteTip fetches a branch, and returns its tip on the remote, or "" if it is not there.
func RemoteTip(ctx context.Context, p *workspace.Project, branch string) (tip string, err error) {
	const noSuchRef = 2 // the exit code of ls-remote
	fetched := false
	err = retrying(ctx, p, func() error {
		failure := fetch(ctx, p, branch)
		if failure == nil {
			fetched = true
			return nil
		}
		return network(ctx, p, branch, func(ctx context.Context) error {
			_, err := p.Repo.Run(ctx, "ls-remote", "--exit-code", "--", p.Config.Remote, "refs/heads/"+branch)
			if proc.ExitCode(err) == noSuchRef {
				return nil
			}
			return failure
		})
	})
	if !fetched {
		return "", err
	}
	return p.Repo.Resolve(trackingRef(p, branch))
}

func pushOnce(ctx context.Context, p *workspace.Project, branch, old, commit string, flags ...string) error {
	pusher := p.Repo.WithHooks()
	if p.Pool.Sandbox().On() {
		pusher = p.Repo.Checkout
		if err := confinedPrePush(ctx, p, branch, old, commit); err != nil {
			return err
		}
	}
	return network(ctx, p, branch, func(ctx context.Context) error {
		if commit != "" && !slices.Contains(flags, dryRun) {
			if err := p.Repo.PushLFS(ctx, p.Config.Remote, commit); err != nil {
				return err
			}
		}
		ref := "refs/heads/" + branch
		push := []string{"push", "--quiet", "--no-follow-tags", "--force-with-lease=" + ref + ":" + old}
		what := []string{"--", p.Config.Remote, commit + ":" + ref}
		_, err := pusher.Run(ctx, slices.Concat(push, flags, what)...)
		return err
	})
}

// Push sets a branch on the remote to commit, if it is at old there. An empty old means that it must not exist.
// Git says the same for a lost reply, a lost lease, an outage and a refusal, so after an error the caller must look.
func Push(ctx context.Context, p *workspace.Project, branch, old, commit string) error {
	return retrying(ctx, p, func() error { return pushOnce(ctx, p, branch, old, commit) })
}

// PushBranch is Push, and does not fail if only the reply was lost.
func PushBranch(ctx context.Context, p *workspace.Project, branch, old, commit string) error {
	failure := Push(ctx, p, branch, old, commit)
	if failure == nil {
		return nil
	}
	tip, err := RemoteTip(ctx, p, branch)
	if tip == commit {
		return nil
	}
	return errors.Join(failure, err)
}

// DeleteRemoteBranch deletes a branch on the remote, if it is at tip there. It tries once.
func DeleteRemoteBranch(ctx context.Context, p *workspace.Project, branch, tip string) error {
	return p.Covered(p.Config.BaseBranch, []string{"packed-refs"}, func() error {
		return pushOnce(ctx, p, branch, tip, "")
	})
}

// RehearsePush asks the remote whether it would take a push, and changes nothing.
func RehearsePush(ctx context.Context, p *workspace.Project, base string) error {
	return pushOnce(ctx, p, "autobuild/rehearsal", "", base, dryRun)
}
