package protected

import (
	"context"
	"path"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/session/worktree"
)

// unfilteringFiles lists the changed .gitattributes that take a file out of its filter, or give it another.
// A file that git-crypt or the like has hidden would land as it is.
func unfilteringFiles(ctx context.Context, repo *git.Repo, from, to string) ([]string, error) {
	changes, err := repo.Diff(from, to)
	changed := slices.DeleteFunc(git.Paths(changes), func(name string) bool {
		return !worktree.MatchesWhole(".gitattributes", path.Base(name))
	})
	if len(changed) == 0 || err != nil {
		return nil, err
	}
	before, err := repo.Filters(ctx, to, from)
	if len(before) == 0 || err != nil {
		return nil, err
	}
	after, err := repo.Filters(ctx, to, to)
	return slices.DeleteFunc(changed, func(attributes string) bool {
		folder, _ := path.Split(attributes)
		for name, filter := range before {
			if after[name] != filter && strings.HasPrefix(name, folder) {
				return false
			}
		}
		return true
	}), err
}
