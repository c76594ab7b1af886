package review

import (
	"cmp"
	"context"
	"slices"

	"autobuild/internal/status"
	"autobuild/internal/text"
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

// All is Unread with the work that has been read as well.
func All(ctx context.Context, p *workspace.Project, s *status.Overview) ([]*Item, error) {
	rows := slices.DeleteFunc(slices.Clone(s.Tasks), func(row status.Row) bool { return stageOf(row) == Underway })
	items, err := Describe(ctx, p, s, rows)
	items = slices.DeleteFunc(items, func(it *Item) bool { return !it.HasAnythingToRead() })
	Sort(items)
	return items, err
}

// Named describes the tasks that a person named, whether or not they have been read.
func Named(ctx context.Context, p *workspace.Project, s *status.Overview, names []string) ([]*Item, error) {
	found, err := s.Snapshot.Find(names...)
	if err != nil {
		return nil, err
	}
	var rows []status.Row
	for i, task := range found {
		if !slices.Contains(found[:i], task) {
			rows = append(rows, s.Tasks[task])
		}
	}
	items, err := Describe(ctx, p, s, rows)
	for _, it := range items {
		if !it.HasAnythingToRead() && len(it.Parts) == 0 {
			return nil, workspace.Refuse("%s is %s, and has no work to review; see: autobuild show %s",
				it.ID, it.State, text.Quote(it.ID))
		}
	}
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
		checked := checkedAs(row)
		wasRead := stageOf(row) == Landed && checked != "" && marks.ByTask[row.ID].Checked == checked
		mayBeOutdated := row.Task.Amended != "" // another clone may have amended it since
		if stageOf(row) != Underway && (!wasRead || mayBeOutdated) {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// HasAnythingToRead is false for a task that is under way, or that was done without autobuild.
func (it *Item) HasAnythingToRead() bool {
	return it.Stage != Underway && (it.Stage != Landed || it.Landed != "" || it.Unreadable != "")
}

// firstPlaces is how many places notable work may take before the tasks that wait for a person.
const firstPlaces = 5

// Sort puts first the work with grave reasons, and fills up the first places with work that has notable ones.
// Then comes what waits for a person and holds up most, and then the rest.
func Sort(items []*Item) {
	slices.SortStableFunc(items, func(a, b *Item) int {
		return cmp.Or(b.holdsUp()-a.holdsUp(), reasons.Weight(b.Reasons)-reasons.Weight(a.Reasons))
	})
	var first, waiting, rest []*Item
	for _, it := range items {
		switch {
		case it.Stage == Waiting:
			waiting = append(waiting, it)
		case it.Grave(), len(first) < firstPlaces && reasons.Weight(it.Reasons) >= reasons.Notable:
			first = append(first, it)
		default:
			rest = append(rest, it)
		}
	}
	copy(items, slices.Concat(first, waiting, rest))
}

// Grave reports whether work that has passed the checks should be read before anything else.
func (it *Item) Grave() bool {
	return it.Stage != Waiting && reasons.Weight(it.Reasons) >= reasons.Grave
}

func (it *Item) holdsUp() int {
	if it.Stage != Waiting {
		return 0
	}
	return len(it.Unblocks)
}
