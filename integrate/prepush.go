package integrate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"

	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/worktree"
)

// confinedPrePush asks the user's pre-push hook about a push, in a check worktree. It may well run the tests.
func confinedPrePush(ctx context.Context, p *workspace.Project, branch, old, commit string) error {
	wanted, err := p.Pool.HasPrePush(ctx)
	if !wanted || err != nil {
		return err
	}
	base, err := p.Repo.Resolve(p.BaseRef())
	if err != nil {
		return err
	}
	address, err := p.Repo.RemoteURL(ctx, p.Config.Remote)
	if err != nil {
		return err
	}
	push := worktree.Push{Remote: p.Config.Remote, URL: withoutLogin(address), Branch: branch, Old: old, New: commit}
	return reaper.Local{Pool: p.Pool}.In(ctx, cmp.Or(commit, base), "", func(slot *worktree.Slot, log io.Writer) error {
		if _, err := slot.Prepare(ctx, log); err != nil { // if setup fails, the hook will say what it misses
			return err
		}
		failure, err := slot.PrePush(ctx, push, log)
		if failure != nil {
			said := text.Line(text.Tail(text.Redact(failure.Output), 400))
			return fmt.Errorf("your pre-push hook refuses it: %s; %s", said, worktree.SandboxAdvice)
		}
		return err
	})
}

// withoutLogin is a remote's address with no token in it.
func withoutLogin(address string) string {
	if !strings.HasPrefix(address, "http") {
		return address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	parsed.User, parsed.RawQuery = nil, ""
	return parsed.String()
}
