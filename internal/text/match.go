package text

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Pattern compiles a regular expression when it is first used, so that no command pays for it at start-up.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Matches reports whether name matches any of the patterns, which spaces separate.
func Matches(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return ok
	})
}
