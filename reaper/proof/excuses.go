package proof

import (
	"context"
	"path"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/reaper"
	"autobuild/reaper/census"
	"autobuild/reaper/testfiles"
)

// A command may fail in a control, and name no test that does, for a cause that is no fault of the work's.
// This file tells when. In each case a second control, closer to the work, must show it.

// judgeCommand returns the losses for a step of a control that fails without naming a test.
func (t *trial) judgeCommand(ctx context.Context, c control, step reaper.Step) (losses, error) {
	var excused bool
	var err error
	switch {
	case step.Failure.IsUnwritten() && t.isUnwrittenOnBase(step.Command):
		return t.withNewScripts(ctx, c, step.Command)
	case len(step.Unloaded) > 0:
		excused, err = t.passesInNewLayout(ctx, c, step)
	default:
		excused, err = t.passesWithNewTests(ctx, c, step.Command)
	}
	if excused {
		return losses{}, err
	}
	return losses{commands: []string{step.Command}}, err
}

func (t *trial) isUnwrittenOnBase(command string) bool {
	if t.base.result == nil {
		return false
	}
	failure := failureOf(*t.base.result, command)
	return failure != nil && failure.IsUnwritten()
}

// withNewScripts is for a check that the work is the first to write. Base's tests must pass it.
func (t *trial) withNewScripts(ctx context.Context, c control, command string) (l losses, err error) {
	result, err := t.runWith(ctx, only(c.files, func(f testfiles.Change) bool {
		return f.Role == testfiles.Test && f.Old.ID != ""
	}))
	l.failed = rollOf(result, []string{command}).with(census.Failed)
	if failureOf(result, command) != nil && len(l.failed) == 0 {
		l.commands = []string{command}
	}
	return l, err
}

// passesInNewLayout is for tests that cannot be loaded where they were, or with the settings that they had.
// They must all pass where the work has moved them, with its settings.
func (t *trial) passesInNewLayout(ctx context.Context, c control, step reaper.Step) (bool, error) {
	files := followMoves(only(c.files, func(f testfiles.Change) bool { return f.Role != testfiles.Runner }))
	if slices.Equal(files, c.files) {
		return false, nil
	}
	result, err := t.runWith(ctx, files)
	commands := []string{step.Command}
	if err != nil || t.base.result == nil || failureOf(result, step.Command) != nil {
		return false, err
	}
	wasGreen := slices.Contains(t.base.commands, step.Command) && failureOf(*t.base.result, step.Command) == nil
	passed := rollOf(result, commands).with(census.Passed)
	staysUnloaded := slices.ContainsFunc(step.Unloaded, func(suite string) bool {
		return !slices.ContainsFunc(passed, func(e entry) bool { return e.Suite == suite || e.File == suite })
	})
	return t.silenced(result, commands).count() == 0 && (wasGreen || !staysUnloaded), nil
}

// followMoves puts base's version of a deleted file where the work has added the one file of that name.
func followMoves(files []testfiles.Change) []testfiles.Change {
	added := map[string][]int{}
	for i, f := range files {
		if f.Old.ID == "" {
			added[path.Base(f.Path)] = append(added[path.Base(f.Path)], i)
		}
	}
	moved := slices.Clone(files)
	for i, f := range files {
		if to := added[path.Base(f.Path)]; f.New.ID == "" && len(to) == 1 {
			moved[to[0]].OldTests, moved[i].OldTests = f.OldTests, git.Entry{}
		}
	}
	return moved
}

// passesWithNewTests is for a control that fails though every test of base's passes. It may only lack the work's
// own tests, as when coverage is measured, or a linter finds a function that nothing uses.
func (t *trial) passesWithNewTests(ctx context.Context, c control, command string) (bool, error) {
	base, err := t.baseTests(ctx)
	if len(base.tests) == 0 || err != nil {
		return false, err
	}
	holders, err := t.holders(ctx)
	if err != nil {
		return false, err
	}
	rest := only(c.files, func(f testfiles.Change) bool {
		comesWithThem := holders[f.Path] || f.Old.ID == "" && servesNamedTests(f.Path)
		return f.Role != testfiles.Test || !comesWithThem
	})
	if len(rest) == len(c.files) || t.silenced(c.result, t.base.commands).count() > 0 {
		return false, nil
	}
	result, err := t.runWith(ctx, rest)
	return failureOf(result, command) == nil, err
}

var dataWords = []string{"data/", "fixtures/", "snapshots", "golden"}

// servesNamedTests reports whether a file is, by its looks, a helper or data for a runner's tests and not for a script.
func servesNamedTests(name string) bool {
	inName := func(word string) bool { return strings.Contains(name, word) }
	return slices.Contains(codeEndings, path.Ext(name)) || slices.ContainsFunc(dataWords, inName)
}

// runWith runs one more control. With no files, that is the work's own run.
func (t *trial) runWith(ctx context.Context, files []testfiles.Change) (reaper.Result, error) {
	c := control{files: files}
	if len(files) == 0 {
		return t.work, nil
	}
	if err := t.startControl(ctx, &c, false); err != nil {
		return reaper.Result{}, err
	}
	return c.wait()
}

func only(files []testfiles.Change, keep func(testfiles.Change) bool) []testfiles.Change {
	return slices.DeleteFunc(slices.Clone(files), func(f testfiles.Change) bool { return !keep(f) })
}
