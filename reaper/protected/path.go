package protected

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

// searchPath parts the folders on PATH into those of the repository, from its top, and the others.
func searchPath(root string) (inside, outside []string) {
	for _, entry := range filepath.SplitList(os.Getenv("PATH")) {
		if dir := fromTop(root, ".", entry); dir != "" {
			inside = append(inside, dir)
		} else {
			outside = append(outside, entry)
		}
	}
	return inside, outside
}

// shadows lists patterns for the files that would take the place of one of this machine's programs, such as git.
func shadows(root string) (patterns []string) {
	inside, outside := searchPath(root)
	if len(inside) == 0 {
		return nil
	}
	var programs []string
	for _, dir := range outside {
		entries, _ := os.ReadDir(dir) // PATH often names folders that are missing
		for _, e := range entries {
			programs = append(programs, literal(e.Name()))
		}
	}
	for _, dir := range inside {
		patterns = append(patterns, path.Join(literal(dir), "{"+strings.Join(programs, ",")+"}"))
	}
	return patterns
}
