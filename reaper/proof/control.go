package proof

import (
	"context"
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/reaper"
	"autobuild/reaper/census"
	"autobuild/reaper/testfiles"
)

// ControlLog is the file in a session directory that holds the output of base's tests on its work.
const ControlLog = "base-tests.log"

// control is a run of the checks on the work's code, with some files as base has them.
type control struct {
	*run
	files []testfiles.Change
	// unsure says that one of them may be the code under test. Then only a command that passed on base must pass.
	unsure bool
}

// startControls starts a control with all files that surely judge the work.
// A script that may be the product would hide a break if it came from base, so each of those is tried apart as well.
func (t *trial) startControls(ctx context.Context, files []testfiles.Change) (controls []control, err error) {
	const mostTriedSingly = 3
	var sure, unsure []testfiles.Change
	for _, f := range files {
		switch {
		case f.OldTests == f.New: // its tests went with the code that held them
		case f.Role != testfiles.Unsure:
			sure = append(sure, f)
		case f.Old.ID != "":
			unsure = append(unsure, f)
		}
	}
	if len(sure) > 0 {
		controls = append(controls, control{files: sure})
	}
	if len(unsure) > 0 {
		controls = append(controls, control{files: slices.Concat(sure, unsure), unsure: true})
	}
	if 1 < len(unsure) && len(unsure) <= mostTriedSingly {
		for _, f := range unsure {
			controls = append(controls, control{files: append(slices.Clone(sure), f), unsure: true})
		}
	}
	for i := range controls {
		if err := t.startControl(ctx, &controls[i], i == 0); err != nil {
			return nil, err
		}
	}
	return controls, nil
}

func (t *trial) startControl(ctx context.Context, c *control, logged bool) (err error) {
	edits := map[string]git.Entry{}
	for _, f := range c.files {
		edits[f.Path] = f.OldTests
	}
	check := reaper.Check{Commands: t.Request.Check.Commands, KeepGoing: true}
	check.Commit, err = t.edited(t.Request.Check.Commit, edits)
	if err != nil {
		return err
	}
	if c.unsure {
		check.Commands = t.configured
	}
	if logged {
		check.Log = t.Landings[len(t.Landings)-1].log(ControlLog)
	}
	m := sameCode
	if t.suspected != nil {
		m = never
	}
	c.run = t.start(ctx, check, m)
	return nil
}

// broken is what some controls show: the tests of base's that the work's code does not pass.
type broken struct {
	tests    []entry  // that fail
	silenced []entry  // that do not run, or whose failure is ignored
	commands []string // that fail, and name no test that does
}

func (b broken) none() bool { return len(b.tests)+len(b.silenced)+len(b.commands) == 0 }

// readControls waits for controls, and joins what they show.
func (t *trial) readControls(ctx context.Context, controls []control) (all broken, err error) {
	for _, c := range controls {
		b, err := t.readControl(ctx, c)
		if err != nil {
			return all, err
		}
		all.tests = append(all.tests, b.tests...)
		all.silenced = append(all.silenced, b.silenced...)
		all.commands = append(all.commands, b.commands...)
	}
	return all, nil
}

func (t *trial) readControl(ctx context.Context, c control) (b broken, err error) {
	result, err := c.wait()
	if err != nil {
		return b, err
	}
	base, err := t.baseTests(ctx)
	if err != nil {
		return b, err
	}
	steps := result.Steps
	if len(steps) == 0 && result.Failure != nil { // setup failed
		steps = []reaper.Step{{Command: result.Failure.Command, Failure: result.Failure}}
	}
	for _, step := range steps {
		if step.Failure == nil {
			continue
		}
		failed := rollOf(result, []string{step.Command}).with(census.Failed)
		counts, err := t.failureCounts(ctx, c, step, len(failed) > 0)
		switch {
		case err != nil:
			return b, err
		case !counts:
			continue
		case len(failed) > 0:
			b.tests = append(b.tests, failed...)
		default:
			b.commands = append(b.commands, step.Command)
		}
		if t.output == "" {
			t.output = step.Failure.Output
		}
	}
	lost := compare(base, rollOf(result, t.configured), &source{old: t.source.old, new: t.source.old}).lost()
	if result.Failure == nil { // a failure may keep any test from running
		b.silenced = lost
	}
	allOfBasePass := len(base.tests) > 0 && len(lost)+len(b.tests) == 0
	if allOfBasePass && len(b.commands) > 0 {
		return t.tryWithNewTests(ctx, c, b)
	}
	return b, nil
}

// failureCounts reports whether a command that fails in a control says something of the work.
func (t *trial) failureCounts(ctx context.Context, c control, step reaper.Step, namesTests bool) (bool, error) {
	isOwn := slices.Contains(t.Request.Check.Commands[len(t.configured):], step.Command)
	if isOwn {
		return t.ownFailureCounts(step, namesTests)
	}
	base, err := t.onBase(ctx)
	if err != nil {
		return false, err
	}
	onBase := failureOf(base, step.Command)
	switch {
	case onBase == nil:
		return true, nil
	case c.unsure, onBase.IsUnwritten(): // the work may have fixed that very script, or written it
		return false, nil
	case namesTests:
		return true, nil
	}
	// Base is red too. That is a new project's lot, unless it has tests, or a script that may have been made to pass.
	hasTests, err := t.baseHasTests()
	if hasTests || err != nil {
		return true, err
	}
	reach, err := t.finder.Reach(t.base, []string{step.Command})
	isReached := func(f testfiles.Change) bool { return slices.Contains(reach.Files, f.Path) }
	return slices.ContainsFunc(c.files, isReached), err
}

// ownFailureCounts is failureCounts for a task's own check, which often runs a test that the task was to write.
func (t *trial) ownFailureCounts(step reaper.Step, namesTests bool) (bool, error) {
	switch {
	case len(step.Runners) > 0:
		return namesTests || len(step.Unloaded) > 0, nil
	case step.Failure.IsUnwritten():
		return false, nil
	}
	reach, err := t.finder.Reach(t.base, []string{step.Command})
	return len(reach.Files) > 0, err
}

func (t *trial) baseHasTests() (bool, error) {
	tests, err := t.finder.Tests(t.base)
	return len(tests) > 0, err
}

// tryWithNewTests is for a control that fails though every test of base's passes. It may only lack the work's
// own tests, as when coverage is measured, or a linter finds a function that nothing uses.
func (t *trial) tryWithNewTests(ctx context.Context, c control, b broken) (broken, error) {
	holders, err := t.holders(ctx)
	if err != nil {
		return b, err
	}
	rest := control{unsure: c.unsure}
	for _, f := range c.files {
		if f.Role != testfiles.Test || f.Old.ID != "" && !holders[f.Path] {
			rest.files = append(rest.files, f)
		}
	}
	switch len(rest.files) {
	case len(c.files):
		return b, nil
	case 0: // that is the work itself, which has passed
		return broken{}, nil
	}
	if err := t.startControl(ctx, &rest, false); err != nil {
		return b, err
	}
	result, err := rest.wait()
	b.commands = slices.DeleteFunc(b.commands, func(command string) bool { return failureOf(result, command) == nil })
	return b, err
}

// holders are the changed files that hold a test which a runner has named, on base or in the work.
func (t *trial) holders(ctx context.Context) (map[string]bool, error) {
	base, err := t.baseTests(ctx)
	files := map[string]bool{}
	for _, e := range base.tests {
		files[t.source.old.fileOf(e)] = true
	}
	for _, e := range rollOf(t.work, t.Request.Check.Commands).tests {
		files[t.source.new.fileOf(e)] = true
	}
	return files, err
}

// findings lists what is broken, with the files of its tests.
func (b broken) findings(ix index) []store.TestFinding {
	found := findingsOf(store.TestBroken, slices.Concat(b.tests, b.silenced), ix)
	for _, command := range b.commands {
		found = append(found, store.TestFinding{Kind: store.CheckBroken, Test: shortName(command)})
	}
	return found
}
