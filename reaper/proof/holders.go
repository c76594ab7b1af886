package proof

import (
	"bytes"
	"context"
	"path"
	"slices"

	"autobuild/reaper/testfiles"
)

// holders are the changed files that hold a test which a runner has named, on base or in the work.
func (t *trial) holders(ctx context.Context) (map[string]bool, error) {
	base, err := t.baseTests(ctx)
	files := map[string]bool{}
	for _, e := range base.tests {
		files[t.source.old.fileOf(e)] = true
	}
	for _, e := range rollOf(t.work, t.check.Commands).tests {
		files[t.source.new.fileOf(e)] = true
	}
	return files, err
}

// otherHolders are the changed files from which a runner ran tests on base, and that no convention knows.
// They may hold the product too.
func (t *trial) otherHolders(base roll) (found []testfiles.Change, err error) {
	if len(base.tests) == 0 {
		return nil, nil
	}
	byFile := map[string][]entry{}
	for _, e := range base.tests {
		byFile[e.File] = append(byFile[e.File], e)
	}
	for _, f := range t.files {
		delete(byFile, f.Path)
	}
	changes, err := t.p.Changes(t.base.commit, t.check.Commit)
	for _, c := range changes {
		if byFile[c.Path] == nil || !c.Old.IsFile() || path.Ext(c.Path) == ".rs" {
			continue
		}
		object, err := t.p.Repo.Read(c.Old.ID)
		if err != nil {
			return nil, err
		}
		// Package testfiles knows the tests inside source files: Rust's, vitest's, and doctests, which declare no name.
		ix := index{}
		ix.add(c.Path, string(object.Data))
		declaresOne := slices.ContainsFunc(byFile[c.Path], func(e entry) bool { return ix.writtenName(e) != "" })
		if declaresOne && !bytes.Contains(object.Data, []byte("import.meta.vitest")) {
			found = append(found, testfiles.Change{Change: c, Role: testfiles.Unsure, OldTests: c.Old, OldCode: c.New})
		}
	}
	return found, err
}

// indexOfBase has the declarations of all base's tests, since a test may be lost with no change to its file.
func (t *trial) indexOfBase() (index, error) {
	const mostFiles = 5000
	paths, err := t.finder.Tests(t.base.commit)
	if err != nil || len(paths) > mostFiles {
		return t.source.old, err
	}
	for _, f := range t.files {
		if f.Role == testfiles.Test && !slices.Contains(paths, f.Path) {
			paths = append(paths, f.Path)
		}
	}
	objects := make([]string, len(paths))
	for i, name := range paths {
		file, err := t.p.Repo.Lookup(t.base.commit, name)
		if err != nil {
			return nil, err
		}
		objects[i] = file.ID
	}
	return readIndex(t.p.Repo, paths, objects)
}
