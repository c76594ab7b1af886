package proof

import (
	"context"
	"slices"

	"autobuild/internal/git"
	"autobuild/reaper"
	"autobuild/reaper/census"
	"autobuild/reaper/testfiles"
	"autobuild/session/worktree"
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
	if len(files) == 0 {
		return nil, nil
	}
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
	if len(t.configured) == 0 {
		unsure = nil
	}
	if len(unsure) > 0 {
		controls = append(controls, control{files: slices.Concat(sure, unsure), unsure: true})
	}
	if 1 < len(unsure) && len(unsure) <= mostTriedSingly {
		for _, f := range unsure {
			controls = append(controls, control{files: append(slices.Clone(sure), f), unsure: true})
		}
	}
	changes, err := t.p.Changes(t.base.commit, t.check.Commit)
	if err != nil {
		return nil, err
	}
	controls = slices.DeleteFunc(controls, func(c control) bool { // that is base itself, which shows nothing
		return c.unsure && len(c.files) == len(changes) && !slices.ContainsFunc(c.files, isSpliced)
	})
	for i := range controls {
		if err := t.startControl(ctx, &controls[i], i == 0); err != nil {
			return nil, err
		}
	}
	return controls, nil
}

func isSpliced(f testfiles.Change) bool { return f.OldTests != f.Old }

func (t *trial) startControl(ctx context.Context, c *control, logged bool) (err error) {
	edits := map[string]git.Entry{}
	for _, f := range c.files {
		edits[f.Path] = f.OldTests
	}
	check := reaper.Check{Commands: t.check.Commands, KeepGoing: true}
	check.Commit, err = t.edited(t.check.Commit, edits)
	if err != nil {
		return err
	}
	if c.unsure { // a task's own check may well need the product's new script
		check.Commands = t.configured
	}
	if logged {
		check.Log = t.landings[len(t.landings)-1].log(ControlLog)
	}
	m := sameCode
	if t.suspected != nil {
		m = never
	}
	c.run = t.start(ctx, check, m)
	return nil
}

// readControls waits for controls, and joins what they show.
func (t *trial) readControls(ctx context.Context, controls []control) (all losses, err error) {
	for _, c := range controls {
		l, err := t.readControl(ctx, c)
		if err != nil {
			return all, err
		}
		all = all.plus(l)
	}
	return all, nil
}

func (t *trial) readControl(ctx context.Context, c control) (l losses, err error) {
	result, err := c.wait()
	if err != nil {
		return l, err
	}
	steps := result.Steps
	if len(steps) == 0 && result.Failure != nil { // setup failed
		steps = []reaper.Step{{Command: result.Failure.Command, Failure: result.Failure}}
	}
	var passed []string // a failure may keep any of its command's tests from running
	for _, step := range steps {
		if step.Failure == nil {
			passed = append(passed, step.Command)
			continue
		}
		more, err := t.judgeFailure(ctx, c, step)
		if err != nil {
			return l, err
		}
		if more.count() > 0 && t.output == "" {
			t.output = step.Failure.Output + "\n" + step.Failure.String()
		}
		l = l.plus(more)
	}
	return l.plus(t.silenced(result, passed)), nil
}

// silenced compares the tests that some commands ran in a control with those that they ran on base.
func (t *trial) silenced(result reaper.Result, commands []string) losses {
	if t.base.result == nil {
		return losses{}
	}
	unchanged := &source{old: t.source.old, new: t.source.old}
	return compare(rollOf(*t.base.result, commands), rollOf(result, commands), unchanged, t.varies).losses
}

// judgeFailure returns the losses that a failed step of a control shows.
func (t *trial) judgeFailure(ctx context.Context, c control, step reaper.Step) (losses, error) {
	failed := rollOf(c.result, []string{step.Command}).with(census.Failed)
	counts, err := t.failureCounts(ctx, c, step, len(failed) > 0)
	switch {
	case !counts || err != nil:
		return losses{}, err
	case len(failed) > 0:
		return losses{failed: failed}, nil
	}
	return t.judgeCommand(ctx, c, step)
}

// failureCounts reports whether a command that fails in a control may say something of the work.
func (t *trial) failureCounts(ctx context.Context, c control, step reaper.Step, namesTests bool) (bool, error) {
	if slices.Contains(t.check.Commands[len(t.configured):], step.Command) {
		return t.ownFailureCounts(step, namesTests)
	}
	base, err := t.onBase(ctx)
	switch {
	case err != nil:
		return false, err
	case failureOf(base, step.Command) == nil:
		return true, nil
	case c.unsure: // the work may have fixed that very script
		return false, nil
	case namesTests:
		return true, nil
	}
	// Base is red too. That is a new project's lot, unless it has tests, or a script that may have been made to pass.
	hasTests, err := t.baseHasTests()
	if hasTests || err != nil {
		return true, err
	}
	reach, err := t.finder.Reach(t.base.commit, []string{step.Command})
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
	reach, err := t.finder.Reach(t.base.commit, []string{step.Command})
	return len(reach.Files) > 0, err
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
