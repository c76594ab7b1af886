package watch

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// hunk is some lines of a file's new version.
type hunk struct{ first, lines int }

// hunks are the lines that a diff shows, by path.
type hunks map[string][]hunk

func (all hunks) contain(path string, line int) bool {
	return slices.ContainsFunc(all[path], func(h hunk) bool { return line >= h.first && line < h.first+h.lines })
}

// parseHunks reads a diff of git's.
func parseHunks(diff string) hunks {
	hunkHeader := regexp.MustCompile(`^@@ \S+ \+(\d+)(?:,(\d+))? @@`)
	shown := hunks{}
	path := ""
	inFileHeader := false // elsewhere, "+++ " is an added line that starts with "++ "
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "diff --git ") {
			inFileHeader = true
		} else if name, ok := strings.CutPrefix(line, "+++ "); ok && inFileHeader {
			path = parseNewPath(name)
			inFileHeader = false
		} else if m := hunkHeader.FindStringSubmatch(line); m != nil {
			// The pattern lets only digits through. Git leaves out a length of 1.
			first, _ := strconv.Atoi(m[1])
			lines, _ := strconv.Atoi(cmp.Or(m[2], "1"))
			shown[path] = append(shown[path], hunk{first, lines})
		}
	}
	return shown
}

// parseNewPath reads what follows "+++ ". Git quotes an unusual name, and puts a tab after one with a space.
func parseNewPath(name string) string {
	name = strings.TrimRight(name, "\t\n")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	return strings.TrimPrefix(name, "b/")
}
