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
	pattern = strings.ToLower(strings.TrimPrefix(path.Clean(pattern), "/"))
	for name = strings.ToLower(name); name != "."; name = path.Dir(name) {
		matched, _ := doublestar.Match(pattern, name) // a malformed glob can still be the very path
		if matched || pattern == name {
			return true
		}
	}
	return false
}

// MatchesAny reports whether any of the patterns Matches name.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Matches(pattern, name) })
}
