package worktree

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
)

// Past any of these, a change is more likely a package store, a dump or an accident than a task's work.
const (
	maxNewFiles     = 500
	maxChangedFiles = 2000
	maxGrowth       = 10 << 20
)

// Excess says how changes are too large to be taken for work, and where. It is "" if they are not.
func Excess(repo *git.Repo, changes []git.Change) (string, error) {
	moved := map[string]bool{}
	for _, c := range changes {
		moved[c.Old.ID] = true
	}
	var added []git.Change
	var growth, most int // in bytes: of all files, and of the one that grew most
	var largest string
	for _, c := range changes {
		if moved[c.New.ID] || c.New.ID == "" {
			continue
		}
		if c.Old.ID == "" {
			added = append(added, c)
		}
		grown, err := bytesAdded(repo, c)
		if err != nil {
			return "", err
		}
		growth += grown
		if grown > most {
			most, largest = grown, c.Path
		}
	}
	switch {
	case len(added) > maxNewFiles:
		return fmt.Sprintf("it adds %d files, %s", len(added), whereMost(added)), nil
	case len(changes) > maxChangedFiles:
		return fmt.Sprintf("it changes %d files, %s", len(changes), whereMost(changes)), nil
	case growth > maxGrowth:
		return fmt.Sprintf("it adds %.1f MiB, of which %s has %.1f",
			float64(growth)/(1<<20), text.Line(largest), float64(most)/(1<<20)), nil
	}
	return "", nil
}

func bytesAdded(repo *git.Repo, c git.Change) (int, error) {
	after, err := repo.Stat(c.New.ID)
	if err != nil || c.Old.ID == "" {
		return after.Size, err
	}
	before, err := repo.Stat(c.Old.ID)
	return max(0, after.Size-before.Size), err
}

// whereMost names the top folder that has the most of the changes.
func whereMost(changes []git.Change) string {
	counts := map[string]int{}
	for _, c := range changes {
		top, _, nested := strings.Cut(c.Path, "/")
		if !nested {
			top = "."
		}
		counts[top]++
	}
	top := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
	return fmt.Sprintf("%d of them in %s/", counts[top], text.Line(top))
}
