package worktree

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Matches reports whether a pattern from the settings covers a path from the
// top of the repository: as that very path, as a glob, or as a folder above it.
// Case is ignored, since some file systems ignore it too.
func Matches(pattern, name string) bool {
	pattern, name = strings.ToLower(strings.TrimPrefix(path.Clean(pattern), "/")), strings.ToLower(name)
	for ; name != "."; name = path.Dir(name) {
		if ok, _ := doublestar.Match(pattern, name); ok || pattern == name {
			return true
		}
	}
	return false
}

// MatchesAny reports whether any of the patterns Matches name.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Matches(pattern, name) })
}
