package text

import (
	"path"
	"slices"
	"strings"
)

// Matches reports whether name matches any of the patterns, which spaces separate.
func Matches(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return ok
	})
}
