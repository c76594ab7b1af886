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
	names, err := p.Repo.FileNames(ctx, base)
	if err != nil {
		return err
	}
	files := git.Fields(string(names))
	paths := slices.Concat(slices.Collect(maps.Values(p.Config.CheckPaths))...)
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if !slices.ContainsFunc(files, func(file string) bool { return worktree.Matches(path, file) }) {
			message := "a check is limited to " + strconv.Quote(path) + ", which matches no committed file"
			p.warn(p.Settings.ProblemWith("checks", message, "correct the path, unless a task is to make it"))
		}
	}
	return nil
}
