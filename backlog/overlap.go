package backlog

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const wildcards = "*?[]{}"

// Overlap reports whether two tasks' touches may name the same thing. A name
// covers everything below it, a glob with no slash matches in any folder, and
// case is ignored. In doubt, they overlap. A task with no touches overlaps none.
func Overlap(a, b *Task) bool { return PathsOverlap(a.Touches, b.Touches) }

// PathsOverlap is Overlap for two lists of names and globs.
func PathsOverlap(a, b []string) bool {
	for _, x := range a {
		for _, y := range b {
			if pathsMeet(segments(x), segments(y)) {
				return true
			}
		}
	}
	return false
}

func segments(pattern string) []string {
	pattern = strings.ToLower(strings.ReplaceAll(pattern, `\`, "/"))
	if !strings.Contains(pattern, "/") && strings.ContainsAny(pattern, wildcards) {
		return []string{"**", pattern}
	}
	return strings.FieldsFunc(path.Clean("/"+pattern), func(r rune) bool { return r == '/' })
}

func pathsMeet(x, y []string) bool {
	for i := range min(len(x), len(y)) {
		if splitBraces(x[i]) || splitBraces(y[i]) {
			return true
		}
		if strings.Contains(x[i], "**") || strings.Contains(y[i], "**") {
			lastX, lastY := x[len(x)-1], y[len(y)-1]
			return !isFileName(lastX) || !isFileName(lastY) || namesMeet(lastX, lastY)
		}
		if !namesMeet(x[i], y[i]) {
			return false
		}
	}
	return true
}

// splitBraces reports whether a slash in {a/b,c} cut this segment short.
func splitBraces(s string) bool { return strings.Count(s, "{") != strings.Count(s, "}") }

func isFileName(s string) bool { return strings.LastIndexByte(s, '.') > 0 && !splitBraces(s) }

// namesMeet reports whether one name can match both segments. For two globs it
// compares only the fixed text at their ends.
func namesMeet(x, y string) bool {
	i, j := strings.IndexAny(x, wildcards), strings.IndexAny(y, wildcards)
	switch {
	case i < 0 && j < 0:
		return x == y
	case i < 0:
		return namesMeet(y, x)
	case j < 0:
		matched, err := doublestar.Match(x, y)
		return matched || err != nil
	}
	fixed := min(i, j)
	xEnd := x[strings.LastIndexAny(x, wildcards)+1:]
	yEnd := y[strings.LastIndexAny(y, wildcards)+1:]
	return x[:fixed] == y[:fixed] && (strings.HasSuffix(xEnd, yEnd) || strings.HasSuffix(yEnd, xEnd))
}
