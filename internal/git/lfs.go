package git

import (
	"slices"
	"strings"
)

// UsesLFS reports whether the .gitattributes at the top of a commit puts files in Git LFS.
func (r *Repo) UsesLFS(commit string) (bool, error) {
	attributes, err := r.ReadFile(commit, ".gitattributes")
	for line := range strings.Lines(string(attributes)) {
		if words := strings.Fields(line); slices.Contains(words, "filter=lfs") && words[0][0] != '#' {
			return true, nil
		}
	}
	return false, err
}
