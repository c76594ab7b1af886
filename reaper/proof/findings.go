package proof

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"autobuild/backlog/store"
	"autobuild/internal/text"
	"autobuild/reaper/testfiles"
)

// losses are the ways in which a run falls short of base's tests.
type losses struct {
	failed   []entry
	commands []string // that fail, and name no test that does

	missing []entry // they counted on base, and did not run
	skipped []entry // they counted on base
	ignored []entry // they fail in a command that passes, as no test did on base
}

func (l losses) count() int {
	return len(l.failed) + len(l.commands) + len(l.missing) + len(l.skipped) + len(l.ignored)
}

func (l losses) plus(more losses) losses {
	return losses{
		failed:   slices.Concat(l.failed, more.failed),
		commands: slices.Concat(l.commands, more.commands),
		missing:  slices.Concat(l.missing, more.missing),
		skipped:  slices.Concat(l.skipped, more.skipped),
		ignored:  slices.Concat(l.ignored, more.ignored),
	}
}

// isFailure tells the findings that a failed control shows.
func isFailure(f store.TestFinding) bool {
	return f.Kind == store.TestBroken || f.Kind == store.CheckBroken
}

// isNoLoss tells the findings that do not come of comparing lists of tests.
func isNoLoss(f store.TestFinding) bool { return isFailure(f) || f.Kind == store.ScriptCut }

// findings lists all that the work does to base's tests, with any consent that there is for it.
func (t *trial) findings(ctx context.Context, controls []control) ([]store.TestFinding, error) {
	base, err := t.baseTests(ctx)
	if err != nil {
		return nil, err
	}
	others, err := t.otherHolders(base)
	if len(others) > 0 {
		t.files = slices.Concat(t.files, others)
		controls, err = t.startControls(ctx, t.files) // one that has been started already is not run twice
	}
	if err != nil {
		return nil, err
	}
	inControls, err := t.readControls(ctx, controls)
	if err != nil {
		return nil, err
	}
	d := t.compareWork(base)
	t.noteVarying(d.missing)
	if len(t.landings) > 1 { // what looks like a move may be one task's deletion and another's new test
		d.missing = append(d.missing, d.moved...)
	}
	found, err := t.lostTests(ctx, inControls, d.losses)
	if err != nil {
		return nil, err
	}
	cuts, err := t.cutScripts(len(base.tests) > 0)
	if err != nil {
		return nil, err
	}
	found = append(found, cuts...)
	for i, f := range found {
		if t.mayChange(f.File) {
			found[i].AllowedBy = store.ByMayChange
		}
	}
	found = eachOnce(found)
	if l, alone := t.alone(); alone {
		l.Record.ApplyConsent(found)
	}
	return shorten(t.confirmed(found)), nil
}

// compareWork compares the work's tests with base's. A generated name may change along with the test files.
func (t *trial) compareWork(base roll) difference {
	editsTests := slices.ContainsFunc(t.files, func(f testfiles.Change) bool { return f.Role == testfiles.Test })
	return compare(base, t.workTests(), t.source, func(e entry) bool { return editsTests || t.varies(e) })
}

// varies reports whether a test is known to have another name in each run, as when that holds a time or a port.
func (t *trial) varies(e entry) bool {
	_, known := t.varying.Load(e.generator())
	return known
}

// noteVarying learns that, on a second look, of the missing tests that the first did not miss.
func (t *trial) noteVarying(missing []entry) {
	if t.suspected == nil || t.memory(sameCode) != never {
		return
	}
	for _, e := range outermost(missing) {
		isIt := func(f store.TestFinding) bool { return f.Test == shortName(e.Name()) || f.Kind == store.OtherTests }
		if !slices.ContainsFunc(t.suspected, isIt) {
			t.varying.Store(e.generator(), true)
		}
	}
}

// lostTests makes findings of the losses, and marks those that files of the task's may_change have caused.
func (t *trial) lostTests(ctx context.Context, inControls, inWork losses) ([]store.TestFinding, error) {
	all := inControls.plus(inWork)
	if all.count() == 0 {
		return nil, nil
	}
	ix, err := t.indexOfBase()
	if err != nil {
		return nil, err
	}
	found := t.findingsOf(all, ix)
	return found, t.markCaused(ctx, found, inControls, inWork, ix)
}

func (t *trial) findingsOf(l losses, ix index) (found []store.TestFinding) {
	add := func(kind store.TestChange, tests []entry) {
		for _, e := range outermost(tests) {
			f := store.TestFinding{Kind: kind, Test: shortName(e.Name()), File: ix.fileOf(e)}
			f.Version = t.versionOf(e)
			found = append(found, f)
		}
	}
	add(store.TestBroken, l.failed)
	add(store.TestMissing, l.missing)
	add(store.TestSkipped, l.skipped)
	add(store.TestIgnored, l.ignored)
	for _, command := range l.commands {
		f := store.TestFinding{Kind: store.CheckBroken, Test: shortName(command), Version: digest(t.files)}
		found = append(found, f)
	}
	return found
}

// gone is the version of a test whose declaration the work has deleted.
const gone = "gone"

// versionOf stands for what the work has made of a test: its new text if that has changed, else all the changed files.
func (t *trial) versionOf(e entry) string {
	before, _ := t.source.old.declaration(e)
	after, _ := t.source.new.declaration(e)
	switch {
	case before != nil && after == nil:
		return gone
	case t.source.differs(e, e):
		return digest(after.body())
	}
	return digest(t.files)
}

func digest[T string | testfiles.Change](parts []T) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, parts)))
}

// shortName is a test's name as a record may hold it.
func shortName(name string) string { return text.Head(text.Line(text.Redact(name)), 300) }

func sameTest(a, b store.TestFinding) bool { return a.Test == b.Test && a.File == b.File }

func hasTest(list []store.TestFinding, f store.TestFinding) bool {
	return slices.ContainsFunc(list, func(other store.TestFinding) bool { return sameTest(other, f) })
}

// eachOnce keeps one finding for each test: the first that is not allowed, if there is one.
func eachOnce(found []store.TestFinding) []store.TestFinding {
	slices.SortStableFunc(found, func(a, b store.TestFinding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Test, b.Test), cmp.Compare(a.AllowedBy, b.AllowedBy))
	})
	return slices.CompactFunc(found, sameTest)
}

// confirmed drops, on a second look, the lost tests that the first did not lose. Their names or their skipping vary.
// A control that fails twice stands whatever it names, since a runner may shuffle its tests and stop at the first.
func (t *trial) confirmed(found []store.TestFinding) []store.TestFinding {
	firstWasCutShort := slices.ContainsFunc(t.suspected, func(f store.TestFinding) bool {
		return f.Kind == store.OtherTests || f.Kind == store.CheckBroken
	})
	if t.suspected == nil || firstWasCutShort {
		return found
	}
	return slices.DeleteFunc(found, func(f store.TestFinding) bool {
		return f.AllowedBy == "" && !isNoLoss(f) && !hasTest(t.suspected, f)
	})
}

// shorten bounds the list. Findings that are not allowed come first, and the last one counts the rest.
func shorten(found []store.TestFinding) []store.TestFinding {
	const most = 100
	slices.SortStableFunc(found, func(a, b store.TestFinding) int { return cmp.Compare(a.AllowedBy, b.AllowedBy) })
	if len(found) <= most {
		return found
	}
	rest := store.TestFinding{Kind: store.OtherTests, Test: strconv.Itoa(len(found) - most)}
	rest.AllowedBy = found[most].AllowedBy
	return append(found[:most], rest)
}
