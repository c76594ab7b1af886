package proof

import (
	"errors"
	"path"
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/reaper/testfiles"
)

// cutScripts finds the landings whose scripts have together lost most of their commands. With no names to count,
// nothing else would notice a check that can no longer fail, and every later task would pass it.
// counted says that a runner names tests, which answer for the scripts that start it.
func (t *trial) cutScripts(counted bool) (found []store.TestFinding, err error) {
	for _, p := range t.parts {
		cuts, err := t.cutsOf(p, counted)
		if err != nil {
			return nil, err
		}
		found = append(found, cuts...)
	}
	return found, nil
}

func (t *trial) cutsOf(p part, counted bool) (found []store.TestFinding, err error) {
	scripts := only(p.files, func(f testfiles.Change) bool {
		isShellTest := f.Role == testfiles.Test && path.Ext(f.Path) == ".sh"
		return isShellTest || f.Role == testfiles.Script && !counted
	})
	if len(scripts) == 0 {
		return nil, nil
	}
	reach, err := t.finder.Reach(p.Commit, t.commandsOf(p.Task))
	if err != nil {
		return nil, err
	}
	allBefore, allAfter := 0, 0
	for _, f := range scripts {
		if f.Old.ID == "" && !slices.Contains(reach.Files, f.Path) { // nothing runs it, so it makes up for nothing
			continue
		}
		before, errBefore := t.steps(f.Path, f.OldTests)
		after, errAfter := t.steps(f.Path, f.New)
		if err := errors.Join(errBefore, errAfter); err != nil {
			return nil, err
		}
		allBefore, allAfter = allBefore+before, allAfter+after
		if after < before {
			cut := store.TestFinding{Kind: store.ScriptCut, Test: shortName(f.Path), File: f.Path, Version: f.New.ID}
			found = append(found, cut)
		}
	}
	share := 4 // a list of tests may well become a short loop
	if slices.ContainsFunc(scripts, func(f testfiles.Change) bool { return f.Role == testfiles.Script }) {
		share = 2
	}
	if allAfter > allBefore/share {
		return nil, nil
	}
	return found, nil
}

func (t *trial) steps(name string, file git.Entry) (int, error) {
	if !file.IsFile() {
		return 0, nil
	}
	object, err := t.p.Repo.Read(file.ID)
	return testfiles.Steps(name, object.Data), err
}
