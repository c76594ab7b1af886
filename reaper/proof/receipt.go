package proof

import (
	"context"
	"path"
	"slices"

	"autobuild/backlog/store"
	"autobuild/reaper/census"
	"autobuild/reaper/testfiles"
)

// receipts makes one for each part's task.
func (t *trial) receipts(ctx context.Context, findings []store.TestFinding) (map[string]store.Receipt, error) {
	base, err := t.baseTests(ctx)
	if err != nil {
		return nil, err
	}
	all := t.compareWork(base)
	if t.base.result != nil && t.base.result.Failure != nil { // a test that base did not come to is not new
		all.added = slices.DeleteFunc(all.added, func(e entry) bool { return t.authorOf(e) == "" })
	}
	for i := range findings {
		findings[i].Version = ""
	}
	receipts := map[string]store.Receipt{}
	for _, p := range t.parts {
		d := t.partOf(all, p)
		r := t.receipt(p, d)
		r.Findings = findings
		if err := t.grade(ctx, &r, p, d); err != nil {
			return nil, err
		}
		receipts[p.Task.ID] = r
	}
	return receipts, nil
}

// partOf is the part of a group's difference that is one landing's.
func (t *trial) partOf(d difference, p part) difference {
	if _, alone := t.alone(); alone {
		return d
	}
	isAnothers := func(e entry) bool { return t.authorOf(e) != p.Task.ID }
	return difference{
		added:  slices.DeleteFunc(slices.Clone(d.added), isAnothers),
		edited: slices.DeleteFunc(slices.Clone(d.edited), isAnothers),
	}
}

// authorOf is the task that has added or edited a test, or "". That is the first whose own files
// declare it anew or, for a case that comes of data, the first that changes any.
func (t *trial) authorOf(e entry) string {
	for _, p := range t.parts {
		if p.source.isNew(e) || p.source.differs(e, e) {
			return p.Task.ID
		}
	}
	for _, p := range t.parts {
		if slices.ContainsFunc(p.files, isData) {
			return p.Task.ID
		}
	}
	return ""
}

func isData(f testfiles.Change) bool {
	return f.Role == testfiles.Test && !slices.Contains(codeEndings, path.Ext(f.Path))
}

func (t *trial) receipt(p part, d difference) store.Receipt {
	commands := t.commandsOf(p.Task)
	if len(commands) == 0 {
		return store.Receipt{Grade: store.Unchecked}
	}
	var paths []string
	for _, f := range p.files {
		if f.Role != testfiles.Unsure {
			paths = append(paths, f.Path)
		}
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

// grade raises a receipt's grade if its contrast fails. One that takes too long is given up, and the work lands.
func (t *trial) grade(ctx context.Context, r *store.Receipt, p part, d difference) error {
	if len(p.contrast.check.Commands) == 0 {
		return nil
	}
	if !t.finish(ctx, &p) {
		r.Note = "its tests and own checks gave no answer on base's code in time"
		return ctx.Err()
	}
	shownBy, err := t.shownBy(ctx, p, d)
	if shownBy != "" {
		r.Grade, r.ShownBy = store.Tested, shortName(shownBy)
	}
	return err
}
