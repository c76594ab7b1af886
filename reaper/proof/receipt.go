package proof

import (
	"context"
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/reaper/census"
)

// receipts makes one for each contrast's task.
func (t *trial) receipts(
	ctx context.Context, contrasts []contrast, findings []store.TestFinding,
) (map[string]store.Receipt, error) {
	base, err := t.baseTests(ctx)
	if err != nil {
		return nil, err
	}
	all := compare(base, rollOf(t.work, t.configured), t.source)
	receipts := map[string]store.Receipt{}
	for _, c := range contrasts {
		d := t.partOf(all, c)
		r := t.receipt(c, d)
		r.Findings = findings
		if err := t.grade(ctx, &r, c, d); err != nil {
			return nil, err
		}
		receipts[c.Task.ID] = r
	}
	return receipts, nil
}

// partOf is the part of a group's difference that lies in one landing's files.
func (t *trial) partOf(d difference, c contrast) difference {
	if _, alone := t.alone(); alone {
		return d
	}
	own := map[string]bool{}
	for _, f := range c.files {
		own[f.Path] = true
	}
	isAnothers := func(e entry) bool { return !own[t.source.new.fileOf(e)] }
	return difference{
		added:  slices.DeleteFunc(slices.Clone(d.added), isAnothers),
		edited: slices.DeleteFunc(slices.Clone(d.edited), isAnothers),
	}
}

func (t *trial) receipt(c contrast, d difference) store.Receipt {
	commands := reaper.Commands(t.p.Config, c.Task)
	if len(commands) == 0 {
		return store.Receipt{Grade: store.Unchecked}
	}
	var paths []string
	for _, f := range c.files {
		paths = append(paths, f.Path)
	}
	now := rollOf(t.work, commands)
	return store.Receipt{
		Grade:    store.Checked,
		Commands: commands,
		Runners:  now.runners,
		Passed:   len(now.with(census.Passed)),
		Skipped:  len(now.with(census.Skipped)),
		Added:    listed(d.added),
		Edited:   listed(d.edited),
		Removed:  listed(d.missing),
		Files:    store.NamesOf(paths),
	}
}

func listed(tests []entry) store.Names {
	list := store.NamesOf(slices.Sorted(slices.Values(names(tests))))
	for i, name := range list.First {
		list.First[i] = shortName(name)
	}
	return list
}

// shortName is a test's name as a record may hold it.
func shortName(name string) string { return text.Head(text.Line(text.Redact(name)), 300) }

// grade raises a receipt's grade if its contrast fails. One that takes too long is given up, and the work lands.
func (t *trial) grade(ctx context.Context, r *store.Receipt, c contrast, d difference) error {
	if len(c.check.Commands) == 0 {
		return nil
	}
	if !t.finish(ctx, &c) {
		r.Note = "its tests and own checks gave no answer on base's code in time"
		return ctx.Err()
	}
	shownBy, err := t.shownBy(ctx, c, d)
	if shownBy != "" {
		r.Grade, r.ShownBy = store.Tested, shortName(shownBy)
	}
	return err
}
