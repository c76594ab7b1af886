package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the first of the choices that is the fewest edits away from
// word, ignoring case, and the number of edits. With no choices it returns "".
func Nearest(word string, choices []string) (nearest string, edits int) {
	word = strings.ToLower(word[:min(len(word), 256)])
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(choice))
		if nearest == "" || distance < edits {
			nearest, edits = choice, distance
		}
	}
	return nearest, edits
}

// ValidRef reports whether git accepts name as a branch or a remote, and no
// command would take it for an option.
func ValidRef(name string) bool {
	switch {
	case name == "@", strings.HasPrefix(name, "-"), strings.HasSuffix(name, "."):
		return false
	case strings.Contains(name, ".."), strings.Contains(name, "@{"), strings.ContainsAny(name, ` ~^:?*[\`):
		return false
	case !utf8.ValidString(name):
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
}

// Slug joins the words of s with dashes, in at most limit bytes. What it
// returns is empty or a ValidRef.
func Slug(s string, limit int) string {
	words := strings.FieldsFunc(s, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_'
	})
	slug := strings.Join(words, "-")
	slug = strings.ToValidUTF8(slug[:min(len(slug), limit)], "")
	return strings.TrimRight(slug, "-")
}
