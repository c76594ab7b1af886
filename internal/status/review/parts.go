package review

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// readWhatCan is readWork that marks the tasks that it cannot read, and reads the others.
// It fails if there are many, since the fault is then the repository's.
func readWhatCan(ctx context.Context, p *workspace.Project, rows []status.Row) (all []*Item, err error) {
	const mostUnreadable = 20
	unreadable := 0
	for size := len(rows); len(rows) > 0; {
		size = min(size, len(rows))
		items, err := readWork(ctx, p, rows[:size])
		switch {
		case err == nil:
		case ctx.Err() != nil, unreadable == mostUnreadable:
			return nil, err
		case size > 1:
			size /= 2
			continue
		default:
			unreadable++
			d := &status.Detail{Row: rows[0], Request: p.Request, Path: rows[0].Task.Path, Sessions: []status.Attempt{}}
			items = []*Item{{Detail: d, Unreadable: text.Line(err.Error())}}
		}
		all, rows = append(all, items...), rows[size:]
		size *= 2
	}
	return all, nil
}

// readWork makes items that have only their details and their changes.
func readWork(ctx context.Context, p *workspace.Project, rows []status.Row) ([]*Item, error) {
	details, err := status.ReadDetails(ctx, p, rows)
	if err != nil {
		return nil, err
	}
	items := make([]*Item, len(details))
	for i, d := range details {
		items[i] = &Item{Detail: d}
		if err := items[i].findParts(ctx, p); err != nil {
			return nil, err
		}
	}
	patches, err := patchesOf(ctx, p, items)
	if err != nil {
		return nil, err
	}
	for _, it := range items {
		for i := range it.Parts {
			it.takeFiles(p, &it.Parts[i], patches[it.Parts[i].Span])
		}
	}
	return items, nil
}

// patchesOf has the patch of each of some items' parts. It reads only those that their details lack.
func patchesOf(ctx context.Context, p *workspace.Project, items []*Item) (map[git.Span][]git.FilePatch, error) {
	patches := map[git.Span][]git.FilePatch{}
	var lacking []git.Span
	for _, it := range items {
		if d := it.Diff; d != nil {
			patches[git.Span{From: d.From, To: d.To}] = d.Patch
		}
		for _, part := range it.Parts {
			if _, known := patches[part.Span]; !known {
				lacking = append(lacking, part.Span)
			}
		}
	}
	read, err := p.Repo.Patches(ctx, lacking)
	for i, patch := range read {
		patches[lacking[i]] = patch
	}
	return patches, err
}

// takeFiles leaves out the task files. The queue undoes a session's edits to those, and adds its follow-ups.
func (it *Item) takeFiles(p *workspace.Project, part *Part, files []git.FilePatch) {
	wasQueued := part.Landed || stageOf(it.Row) == InReview
	for _, f := range files {
		switch {
		case !p.Tasks.Holds(f.Path):
			part.Files = append(part.Files, f)
		case wasQueued && f.Old.Mode == "" && f.Path != it.Path:
			it.Filed = append(it.Filed, f.Path)
		}
	}
}

func (it *Item) findParts(ctx context.Context, p *workspace.Project) error {
	for _, l := range it.Earlier {
		it.Parts = append(it.Parts, Part{Span: git.Span{From: l.Onto, To: l.Landed}, Landed: true})
	}
	if it.Diff != nil {
		it.Parts = append(it.Parts, Part{Span: git.Span{From: it.Diff.From, To: it.Diff.To}, Landed: it.Work == ""})
	}
	if it.Work == "" || stageOf(it.Row) == Underway {
		return nil
	}
	return it.followBranch(ctx, p)
}

// followBranch takes in any later commits on the task's branch, since to approve or merge takes them too.
func (it *Item) followBranch(ctx context.Context, p *workspace.Project) error {
	r := it.Record
	tip, err := p.Repo.Resolve(r.BranchRef())
	if opening := p.OpeningOn(r.Base, r.Task); opening != nil {
		tip, err = p.NewCommits(ctx, opening)
	}
	if err != nil || slices.Contains([]string{"", r.Work, r.OldWork, r.Stale}, tip) {
		return err
	}
	shared, sharedErr := p.Repo.MergeBase(ctx, tip, r.Work)
	fork, forkErr := p.Repo.MergeBase(ctx, tip, p.BaseRef())
	if err := errors.Join(sharedErr, forkErr); err != nil || shared == tip || fork == tip {
		return err
	}
	it.AddedTo = true
	if shared == r.Work {
		it.Parts = it.Parts[:len(it.Parts)-1] // the branch has all of it
	}
	it.Parts = append(it.Parts, Part{Span: git.Span{From: cmp.Or(fork, r.Fork), To: tip}})
	return nil
}
