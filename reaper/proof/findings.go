package proof

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"autobuild/backlog/store"
	"autobuild/reaper"
	"autobuild/reaper/testfiles"
	"autobuild/session/worktree"
)

// findings lists all that the work does to base's tests, and marks what the task's may_change covers.
func (t *trial) findings(ctx context.Context, controls []control) ([]store.TestFinding, error) {
	base, err := t.baseTests(ctx)
	if err != nil {
		return nil, err
	}
	now := rollOf(t.work, t.configured)
	d := compare(base, now, t.source)
	b, err := t.readControls(ctx, controls)
	if err != nil {
		return nil, err
	}
	var cuts []store.TestFinding
	if len(base.tests)+len(now.tests) == 0 {
		cuts, err = t.cutScripts()
	}
	if b.none() && len(d.lost()) == 0 || err != nil {
		return t.markMayChange(cuts, nil), err
	}
	ix, err := t.indexOfBase()
	if err != nil {
		return nil, err
	}
	found := slices.Concat(b.findings(ix), d.findings(ix), cuts)
	caused, err := t.causedByMayChange(ctx, b, d, ix)
	return t.markMayChange(found, caused), err
}

func (d difference) findings(ix index) []store.TestFinding {
	return slices.Concat(
		findingsOf(store.TestMissing, d.missing, ix),
		findingsOf(store.TestSkipped, d.skipped, ix),
		findingsOf(store.TestIgnored, d.ignored, ix),
	)
}

func findingsOf(kind store.TestChange, tests []entry, ix index) (found []store.TestFinding) {
	for _, e := range outermost(tests) {
		found = append(found, store.TestFinding{Kind: kind, Test: shortName(e.Name()), File: ix.fileOf(e)})
	}
	return found
}

// indexOfBase has the declarations of all base's tests, since a test may be lost with no change to its file.
func (t *trial) indexOfBase() (index, error) {
	const mostFiles = 5000
	paths, err := t.finder.Tests(t.base)
	if err != nil || len(paths) > mostFiles {
		return t.source.old, err
	}
	for _, f := range t.files {
		if f.Role == testfiles.Test && !slices.Contains(paths, f.Path) {
			paths = append(paths, f.Path)
		}
	}
	objects := make([]string, len(paths))
	for i, path := range paths {
		file, err := t.p.Repo.Lookup(t.base, path)
		if err != nil {
			return nil, err
		}
		objects[i] = file.ID
	}
	return readIndex(t.p.Repo, paths, objects)
}

// cutScripts finds scripts that have together lost half of their commands. With no names to count, nothing else
// would notice a check that can no longer fail, and every later task would pass it.
func (t *trial) cutScripts() (found []store.TestFinding, err error) {
	before, after := 0, 0
	for _, f := range t.files {
		if f.Role != testfiles.Script && (f.Role != testfiles.Test || path.Ext(f.Path) != ".sh") {
			continue
		}
		var steps [2]int
		for i, id := range []string{f.OldTests.ID, f.New.ID} {
			if id == "" {
				continue
			}
			object, err := t.p.Repo.Read(id)
			if err != nil {
				return nil, err
			}
			steps[i] = testfiles.Steps(f.Path, object.Data)
		}
		before, after = before+steps[0], after+steps[1]
		if steps[1] < steps[0] {
			found = append(found, store.TestFinding{Kind: store.ScriptCut, Test: f.Path, File: f.Path})
		}
	}
	if 2*after > before {
		return nil, nil
	}
	return found, nil
}

// mayChange reports whether the task says that it may change a path.
func (t *trial) mayChange(path string) bool {
	l, alone := t.alone()
	return alone && path != "" && worktree.MatchesAny(l.Task.MayChange, path)
}

// markMayChange allows each finding on a test in a file that the task may change, or that such a file has caused.
func (t *trial) markMayChange(found []store.TestFinding, caused func(store.TestFinding) bool) []store.TestFinding {
	for i, f := range found {
		if t.mayChange(f.File) || caused != nil && caused(f) {
			found[i].AllowedBy = store.ByMayChange
		}
	}
	return found
}

// causedByMayChange tells which findings come of the files that the task may change. It runs the controls once
// more, with those files as the work has them. It returns nil if the work changes none of them.
func (t *trial) causedByMayChange(
	ctx context.Context, before broken, d difference, ix index,
) (func(store.TestFinding) bool, error) {
	others := slices.DeleteFunc(slices.Clone(t.files), func(f testfiles.Change) bool { return t.mayChange(f.Path) })
	if len(others) == len(t.files) {
		return nil, nil
	}
	after := broken{silenced: d.lost()} // with no other file, the control is the work itself
	if len(others) > 0 {
		controls, err := t.startControls(ctx, others)
		if err != nil {
			return nil, err
		}
		after, err = t.readControls(ctx, controls)
		if err != nil {
			return nil, err
		}
	}
	// One test file must not silence the tests of another. Settings, scripts and data may.
	holders, err := t.holders(ctx)
	maySilence := slices.ContainsFunc(t.files, func(f testfiles.Change) bool {
		return t.mayChange(f.Path) && !holders[f.Path]
	})
	stillFailing := broken{tests: after.tests, commands: after.commands}.findings(ix)
	stillSilenced := broken{silenced: after.silenced}.findings(ix)
	silencedByCode := broken{silenced: before.silenced}.findings(ix)
	return func(f store.TestFinding) bool {
		switch {
		case hasTest(stillFailing, f), hasTest(silencedByCode, f):
			return false
		case hasTest(stillSilenced, f):
			return maySilence
		}
		// With base's other files it passes. That clears a failure, but shows that those files are what silences it.
		isFailure := f.Kind == store.TestBroken || f.Kind == store.CheckBroken
		return isFailure && len(after.commands) == 0
	}, err
}

func hasTest(list []store.TestFinding, f store.TestFinding) bool {
	return slices.ContainsFunc(list, func(other store.TestFinding) bool {
		return other.Test == f.Test && other.File == f.File
	})
}

// settle makes the final list: each test once, only what a second look confirms, and with any consent that was given.
func (t *trial) settle(found []store.TestFinding) []store.TestFinding {
	const most = 100
	slices.SortStableFunc(found, func(a, b store.TestFinding) int {
		byTest := cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Test, b.Test))
		return cmp.Or(byTest, cmp.Compare(a.AllowedBy, b.AllowedBy)) // one that is not allowed stays
	})
	found = slices.CompactFunc(found, func(a, b store.TestFinding) bool { return a.Test == b.Test && a.File == b.File })
	slices.SortStableFunc(found, func(a, b store.TestFinding) int { return cmp.Compare(a.AllowedBy, b.AllowedBy) })
	if len(found) > most {
		rest := store.TestFinding{Kind: store.OtherTests, Test: fmt.Sprint(len(found) - most)}
		rest.AllowedBy = found[most].AllowedBy
		found = append(found[:most], rest)
	} else if t.suspected != nil { // what shows only once is flaky
		found = slices.DeleteFunc(found, func(f store.TestFinding) bool { return f.AllowedBy == "" && !t.wasSuspected(f) })
	}
	if l, alone := t.alone(); alone {
		l.Record.ApplyConsent(found)
	}
	return found
}

func (t *trial) wasSuspected(f store.TestFinding) bool {
	return slices.ContainsFunc(t.suspected, func(first store.TestFinding) bool {
		sameTest := first.Test == f.Test && first.File == f.File
		return sameTest || !first.IsNamed() || !f.IsNamed()
	})
}

func withoutConsent(found []store.TestFinding) []store.TestFinding {
	return slices.DeleteFunc(slices.Clone(found), func(f store.TestFinding) bool { return f.AllowedBy != "" })
}

// failureOf is how a command failed, or how setup did. It is nil if the command passed.
func failureOf(result reaper.Result, command string) *worktree.Failure {
	for _, step := range result.Steps {
		if step.Command == command {
			return step.Failure
		}
	}
	return result.Failure
}
