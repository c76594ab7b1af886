package status

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// DiffSize is how large a change is, leaving out the task files.
type DiffSize struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Files   int    `json:"files"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`

	ByFile []FileChange `json:"-"`
}

// FileChange counts the lines changed in one file. A binary file has none.
type FileChange struct {
	Path           string
	Added, Deleted int
}

func (d *DiffSize) String() string {
	return fmt.Sprintf("%s, +%d -%d", text.Count(d.Files, "file"), d.Added, d.Deleted)
}

// measure fills in the size of each diff.
func measure(ctx context.Context, p *workspace.Project, details []*Detail) error {
	var (
		sizes []*DiffSize
		input strings.Builder
	)
	for _, d := range details {
		if d.Diff != nil {
			sizes = append(sizes, d.Diff)
			input.WriteString(d.Diff.To + " " + d.Diff.From + "\n")
		}
	}
	if len(sizes) == 0 {
		return nil
	}
	out, err := p.Repo.Feed(ctx, strings.NewReader(input.String()),
		"diff-tree", "--stdin", "--always", "-r", "--numstat", "-z", "--no-renames")
	addNumstat(sizes, out, p.Tasks.Holds)
	return err
}

// addNumstat adds git's counts to the sizes that were asked for, in that order. A commit's id heads its files.
func addNumstat(sizes []*DiffSize, numstat string, leaveOut func(path string) bool) {
	var current *DiffSize
	for line := range strings.SplitSeq(numstat, "\x00") {
		fields := strings.SplitN(line, "\t", 3)
		if len(fields) < 3 {
			if at := slices.IndexFunc(sizes, func(s *DiffSize) bool { return s.To == line }); at >= 0 {
				current = sizes[at]
				sizes = sizes[at+1:]
			}
			continue
		}
		if current == nil || leaveOut(fields[2]) {
			continue
		}
		// A binary file has "-" for both, which counts as 0.
		added, _ := strconv.Atoi(fields[0])
		deleted, _ := strconv.Atoi(fields[1])
		current.ByFile = append(current.ByFile, FileChange{Path: fields[2], Added: added, Deleted: deleted})
		current.Files++
		current.Added += added
		current.Deleted += deleted
	}
}
