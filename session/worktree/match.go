package worktree

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/cases"
)

// Matches reports whether a pattern from the settings covers a path from the
// top of the repository: as that very path, as a glob, or as a folder above it.
// Case is ignored, since some file systems ignore it too.
func Matches(pattern, name string) bool {
	pattern = foldPattern(pattern)
	for name = fold(name); name != "." && name != "/"; name = path.Dir(name) {
		if matchesFolded(pattern, name) {
			return true
		}
	}
	return false
}

// MatchesWhole is Matches for the path itself, and not for the folders above it.
func MatchesWhole(pattern, name string) bool { return matchesFolded(foldPattern(pattern), fold(name)) }

// MatchesAny reports whether any of the patterns Matches name.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Matches(pattern, name) })
}

func matchesFolded(pattern, name string) bool {
	matched, _ := doublestar.Match(pattern, name) // a malformed glob can still be the very path
	return matched || pattern == name
}

func foldPattern(pattern string) string { return fold(strings.TrimPrefix(path.Clean(pattern), "/")) }

// fold gives one spelling to the names that macOS takes for the same, such as "S", "s" and the long "ſ".
func fold(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return cases.Fold().String(name)
	}
	return strings.ToLower(name)
}
