package workspace

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"autobuild/internal/git"
	"autobuild/reaper/protected"
)

// Changes lists what differs between two commits, less the task files, which never land as a session left them.
func (p *Project) Changes(from, to string) ([]git.Change, error) {
	changes, err := p.Repo.Diff(from, to)
	return slices.DeleteFunc(changes, func(c git.Change) bool { return p.Tasks.Holds(c.Path) }), err
}

// ProtectedChanges picks the Changes that need a person's consent.
func (p *Project) ProtectedChanges(ctx context.Context, from, to string) ([]git.Change, error) {
	changes, err := p.Changes(from, to)
	if err != nil {
		return nil, err
	}
	rules, err := protected.Read(ctx, p.Pool, from, to)
	return rules.Pick(changes), err
}

// warnOfIdleExceptions warns of each entry of protected_paths that should take a path away, and does not.
func (p *Project) warnOfIdleExceptions(ctx context.Context) error {
	isException := func(entry string) bool { return strings.HasPrefix(entry, "!") }
	if !slices.ContainsFunc(p.Config.ProtectedPaths, isException) {
		return nil
	}
	base, err := p.Repo.Resolve(p.LocalRef())
	if err != nil {
		return err
	}
	idle, err := protected.Idle(ctx, p.Pool, base)
	for _, entry := range idle {
		message := "protected_paths has " + strconv.Quote(entry) + ", which takes nothing away"
		const fix = "name a built-in path or an earlier entry, or for all of those in a folder write !FOLDER/**"
		p.warn(p.Settings.ProblemWith("protected_paths", message, fix))
	}
	return err
}
