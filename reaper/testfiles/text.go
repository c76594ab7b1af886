package testfiles

import (
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"autobuild/internal/text"
)

const byteOrderMark = "\uFEFF"

// plain is text with Unix line ends and no byte order mark.
func plain(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n")
}

var lazy = text.Pattern

func matches(pattern, name string) bool { return doublestar.MatchUnvalidated(pattern, name) }

// isOneOf reports whether a name matches one of some patterns, which are separated by blanks.
func isOneOf(patterns, name string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if pattern == name || strings.ContainsAny(pattern, "*?[{") && matches(pattern, name) {
			return true
		}
	}
	return false
}

// hasOneOf reports whether any of the names matches one of the patterns.
func hasOneOf(patterns string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return isOneOf(patterns, name) })
}

// letterRuns splits text at everything but letters.
func letterRuns(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

// squeeze turns each run of white space into one blank.
func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// lineStart is where the line that holds an offset begins.
func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// lineEnd is where the line after the one that holds an offset begins.
func lineEnd(text string, at int) int { return after(text, at, "\n") }

// after is the offset that follows the next mark, or else the end of the text.
func after(text string, at int, mark string) int {
	i := strings.Index(text[at:], mark)
	if i < 0 {
		return len(text)
	}
	return at + i + len(mark)
}

// afterGroup is the offset that follows the bracket which closes the one at open, or -1.
func afterGroup(code string, open int) int {
	depth := 0
	for i := open; i < len(code); i++ {
		switch code[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return -1
}
