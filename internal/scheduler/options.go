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
	for _, layout := range []string{"15:04", "15:04:05", "3pm", "3:04pm"} {
		if t, err := time.Parse(layout, strings.ToLower(strings.ReplaceAll(s, " ", ""))); err == nil {
			for day := now.Day(); ; day++ {
				if next := time.Date(now.Year(), now.Month(), day, t.Hour(), t.Minute(), t.Second(), 0, now.Location()); next.After(now) {
					return next, nil
				}
			}
		}
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if t, err := time.ParseInLocation(layout, s, now.Location()); err == nil && t.After(now) {
			return t, nil
		} else if err == nil {
			return time.Time{}, workspace.Refuse("--until %s is in the past", s)
		}
	}
	return time.Time{}, workspace.Refuse("--until %q is not a time; write it as 07:00, 7am, 90m or 2027-01-31 07:00", s)
}

// OntoBranch makes a local branch the project's base, to be merged into. A new
// one starts at the present base, which is returned; with dry it is not made, and base stands for it.
func OntoBranch(ctx context.Context, p *workspace.Project, name string, dry bool) (madeAt string, err error) {
	if !text.ValidRef(name) || name == "HEAD" || name == "autobuild" || strings.HasPrefix(name, "autobuild/") {
		return "", workspace.Refuse("--branch %q cannot be used; give a branch name outside autobuild/", name)
	}
	ref := "refs/heads/" + name
	tip, err := p.Repo.Resolve(ref)
	if err != nil || tip == "" && dry {
		return "", err
	}
	if tip == "" {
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
		if err := p.Repo.UpdateRefs(git.Update{Ref: ref, New: base}); err != nil {
			return "", workspace.Refuse("cannot make the branch %s: %w", name, err)
		}
		madeAt = base
	}
	c := p.Config
	c.BaseBranch, c.Integration, c.Push = name, config.ModeAutoMerge, false
	return madeAt, p.Use(ctx, c)
}
