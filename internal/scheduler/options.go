package scheduler

import (
	"context"
	"errors"
	"strings"
	"time"

	"autobuild/integrate"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// ParseUntil reads a time of day, which means its next occurrence; a duration; or a date and time.
func ParseUntil(s string, now time.Time) (time.Time, error) {
	if d, err := time.ParseDuration(s); err == nil && d > 0 {
		return now.Add(d), nil
	}
	if clock, ok := text.ParseClock(s); ok {
		if today := text.OnDay(clock, now); today.After(now) {
			return today, nil
		}
		return text.OnDay(clock, now.AddDate(0, 0, 1)), nil
	}
	if t, ok := text.ParseDateTime(s, now.Location()); ok {
		if !t.After(now) {
			return time.Time{}, workspace.Refuse("--until %s is in the past", s)
		}
		return t, nil
	}
	return time.Time{}, workspace.Refuse("--until %q is not a time; write it as 07:00, 7am, 90m or 2027-01-31 07:00", s)
}

// OntoBranch makes a local branch the project's base, to be merged into. A new one starts at the
// present base, which is returned. With dry it is not made, and base stands for it.
func OntoBranch(ctx context.Context, p *workspace.Project, name string, dry bool) (madeAt string, err error) {
	isOurs := name == "autobuild" || strings.HasPrefix(name, "autobuild/")
	if !text.ValidRef(name) || name == "HEAD" || isOurs {
		return "", workspace.Refuse("--branch %q cannot be used; give a branch name outside autobuild/", name)
	}
	tip, err := p.Repo.Resolve("refs/heads/" + name)
	if err != nil || tip == "" && dry {
		return "", err
	}
	if tip == "" {
		madeAt, err = branchFromBase(ctx, p, name)
		if err != nil {
			return "", err
		}
	}
	c := p.Config
	c.BaseBranch = name
	c.Integration, c.Push = config.ModeAutoMerge, false
	p.Flags = workspace.FlagsFor(p.OnLocalBranch(name))
	return madeAt, p.Use(ctx, c)
}

// branchFromBase makes a branch at the local base, or at the remote's if there is none, and returns that commit.
func branchFromBase(ctx context.Context, p *workspace.Project, name string) (string, error) {
	base, err := p.Repo.Resolve(p.LocalRef())
	var fetchErr error
	if base == "" && err == nil {
		fetchErr = integrate.FetchBase(ctx, p)
		base, err = p.Repo.Resolve(p.BaseRef())
	}
	if err != nil {
		return "", err
	}
	if base == "" {
		refusal := workspace.Refuse("there is no branch %s to make %s from", p.Config.BaseBranch, name)
		return "", errors.Join(fetchErr, refusal)
	}
	if err := p.Repo.UpdateRefs(git.Update{Ref: "refs/heads/" + name, New: base}); err != nil {
		return "", workspace.Refuse("cannot make the branch %s: %w", name, err)
	}
	return base, nil
}
