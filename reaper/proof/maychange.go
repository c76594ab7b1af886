package proof

import (
	"context"
	"slices"

	"autobuild/backlog/store"
	"autobuild/reaper/testfiles"
	"autobuild/session/worktree"
)

// mayChange reports whether the task says that it may change a path.
func (t *trial) mayChange(path string) bool {
	l, alone := t.alone()
	return alone && path != "" && worktree.MatchesAny(l.Task.MayChange, path)
}

// markCaused allows the findings that come of files which the task may change, though their tests are elsewhere.
// To tell which do, it runs the controls once more, with those files as the work has them.
func (t *trial) markCaused(ctx context.Context, found []store.TestFinding, inControls, inWork losses, ix index) error {
	isDeclared := func(f testfiles.Change) bool { return t.mayChange(f.Path) }
	if !slices.ContainsFunc(t.files, isDeclared) {
		return nil
	}
	// What may be the product stays too, since a test that the task changes is for the new one.
	others := only(t.files, func(f testfiles.Change) bool { return !isDeclared(f) && f.Role != testfiles.Unsure })
	left, err := t.lossesWithBases(ctx, others, inWork)
	if err != nil {
		return err
	}
	holders, err := t.holders(ctx)
	if err != nil {
		return err
	}
	// Settings, scripts and data may silence a test. A file of tests must not silence those of another.
	maySilence := slices.ContainsFunc(t.files, func(f testfiles.Change) bool {
		return isDeclared(f) && !holders[f.Path]
	})
	stillFailing, stillSilenced := split(t.findingsOf(left, ix))
	_, silencedByCode := split(t.findingsOf(inControls, ix))
	for i, f := range found {
		caused := false
		switch {
		case hasTest(stillFailing, f), hasTest(silencedByCode, f):
		case hasTest(stillSilenced, f):
			caused = maySilence
		default: // it passes with base's other files. That clears a failure, but blames those files for a silence
			caused = isFailure(f) && len(left.commands) == 0
		}
		if caused {
			found[i].AllowedBy = store.ByMayChange
		}
	}
	return nil
}

// lossesWithBases are the work's losses if some files are as base has them.
func (t *trial) lossesWithBases(ctx context.Context, files []testfiles.Change, inWork losses) (losses, error) {
	controls, err := t.startControls(ctx, files)
	if len(controls) == 0 || err != nil {
		return inWork, err
	}
	return t.readControls(ctx, controls)
}

func split(found []store.TestFinding) (failures, others []store.TestFinding) {
	for _, f := range found {
		if isFailure(f) {
			failures = append(failures, f)
		} else {
			others = append(others, f)
		}
	}
	return failures, others
}
