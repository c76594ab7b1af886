package status

import (
	"context"
	"fmt"

	"autobuild/internal/git"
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

	ByFile []git.FilePatch `json:"-"`
	Patch  []git.FilePatch `json:"-"` // with the task files
}

func (d *DiffSize) String() string {
	return fmt.Sprintf("%s, +%d -%d", text.Count(d.Files, "file"), d.Added, d.Deleted)
}

// measure reads each diff, and fills in its size.
func measure(ctx context.Context, p *workspace.Project, details []*Detail) error {
	var sizes []*DiffSize
	var spans []git.Span
	for _, d := range details {
		if d.Diff != nil {
			sizes = append(sizes, d.Diff)
			spans = append(spans, git.Span{From: d.Diff.From, To: d.Diff.To})
		}
	}
	patches, err := p.Repo.Patches(ctx, spans)
	if err != nil {
		return err
	}
	for i, size := range sizes {
		size.Patch = patches[i]
		for _, f := range size.Patch {
			if !p.Tasks.Holds(f.Path) {
				size.add(f)
			}
		}
	}
	return nil
}

func (d *DiffSize) add(f git.FilePatch) {
	d.ByFile = append(d.ByFile, f)
	d.Files++
	d.Added += f.Added
	d.Deleted += f.Deleted
}
