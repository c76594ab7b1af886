package workspace

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"autobuild/internal/git"
	"autobuild/session/worktree"
)

// warnOfIdleLimits warns of each path of a check that no file on base has. If it is mistyped, the check is skipped.
func (p *Project) warnOfIdleLimits(ctx context.Context) error {
	if len(p.Config.CheckPaths) == 0 {
		return nil
	}
	base, err := p.Repo.Resolve(p.LocalRef())
	if err != nil || base == "" {
		return err
	}
	paths := slices.Concat(slices.Collect(maps.Values(p.Config.CheckPaths))...)
	slices.Sort(paths)
	// Every command comes here, so all of base is listed only for a glob, or for a path that it lacks.
	paths = slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		entry, _ := p.Repo.Lookup(base, path) // the listing reports what git cannot read
		return entry.ID != ""
	})
	if len(paths) == 0 {
		return nil
	}
	names, err := p.Repo.FileNames(ctx, base)
	if err != nil {
		return err
	}
	files := git.Fields(string(names))
	for _, path := range paths {
		if !slices.ContainsFunc(files, func(file string) bool { return worktree.Matches(path, file) }) {
			message := "a check is limited to " + strconv.Quote(path) + ", which matches no committed file"
			p.warn(p.Settings.ProblemWith("checks", message, "correct the path, unless a task is to make it"))
		}
	}
	return nil
}
