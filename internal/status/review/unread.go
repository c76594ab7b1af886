package review

import (
	"cmp"
	"context"
	"slices"

	"autobuild/internal/status"
	"autobuild/internal/workspace"
	"autobuild/reaper/reasons"
)

// Unread lists the work that a person has not yet read, in the order in which to read it.
func Unread(ctx context.Context, p *workspace.Project, s *status.Overview) ([]*Item, error) {
	rows, err := MaybeUnread(ctx, p, s)
	if err != nil {
		return nil, err
	}
	items, err := Describe(ctx, p, s, rows)
	items = slices.DeleteFunc(items, func(it *Item) bool { return it.Read || !it.HasAnythingToRead() })
	Sort(items)
	return items, err
}

// MaybeUnread leaves out the tasks that need no closer look to tell that they have nothing new to read.
func MaybeUnread(ctx context.Context, p *workspace.Project, s *status.Overview) (rows []status.Row, err error) {
	marks, err := p.Marks(s.Base)
	if err != nil {
		return nil, err
	}
	if err := s.AddGrades(ctx, p); err != nil {
		return nil, err
	}
	for _, row := range s.Tasks {
		landed := landedAs(row)
		wasRead := landed != "" && marks.ByTask[row.ID].Landed == landed
		if stageOf(row) != Underway && !wasRead {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// HasAnythingToRead is false for a task that is under way, or that was done without autobuild.
func (it *Item) HasAnythingToRead() bool {
	return it.Stage != Underway && (it.Stage != Landed || it.Landed != "")
}

// Sort puts first the work with grave reasons, then what waits for a person and holds up most, then the rest.
func Sort(items []*Item) {
	slices.SortStableFunc(items, func(a, b *Item) int {
		return cmp.Or(b.tier()-a.tier(), b.holdsUp()-a.holdsUp(), reasons.Weight(b.Reasons)-reasons.Weight(a.Reasons))
	})
}

// Grave reports whether work that has passed the checks should be read before anything else.
func (it *Item) Grave() bool {
	return it.Stage != Waiting && reasons.Weight(it.Reasons) >= reasons.Grave
}

func (it *Item) tier() int {
	switch {
	case it.Grave():
		return 2
	case it.Stage == Waiting:
		return 1
	}
	return 0
}

func (it *Item) holdsUp() int {
	if it.Stage != Waiting {
		return 0
	}
	return len(it.Unblocks)
}
