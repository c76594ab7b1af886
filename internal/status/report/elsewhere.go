package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/text"
)

// noteOtherBranches points at the period's work for other bases, such as that of a `do` or of `run --branch`.
// Their tasks have states of their own, so each base has its own report.
func (b *builder) noteOtherBranches(records map[string]*store.Record) error {
	if b.p.Request != "" {
		return nil
	}
	byBase := map[string][]*store.Record{} // the latest first
	for _, r := range slices.SortedFunc(maps.Values(records), latestSessionFirst) {
		if b.p.Own(r) == nil && r.Sessions > 0 && b.wide.has(r.Session.Start) {
			byBase[r.Base] = append(byBase[r.Base], r)
		}
	}
	const most = 3
	latestFirst := func(a, b []*store.Record) int { return latestSessionFirst(a[0], b[0]) }
	bases := slices.SortedFunc(maps.Values(byBase), latestFirst)
	for _, worked := range bases[:min(len(bases), most)] {
		if err := b.noteOtherBranch(worked); err != nil {
			return err
		}
	}
	return nil
}

func latestSessionFirst(a, b *store.Record) int {
	return cmp.Or(b.Session.Start.Compare(a.Session.Start), strings.Compare(a.Task, b.Task))
}

// noteOtherBranch says nothing by default of a base that a person has reviewed since.
func (b *builder) noteOtherBranch(worked []*store.Record) error {
	latest := worked[0]
	marks, err := b.p.Marks(latest.Base)
	if err != nil || b.Unread && marks.Time.After(latest.Session.Start) {
		return err
	}
	runs, err := b.p.Runs(latest.Base)
	if run := runAt(runs, latest.Session.Start); run.ID != "" {
		line := "This leaves out the work on " + text.Count(len(worked), "task") + " for the branch " + latest.Base
		b.Elsewhere = append(b.Elsewhere, text.Line(line+". See: autobuild report --run "+run.ID))
	}
	return err
}
