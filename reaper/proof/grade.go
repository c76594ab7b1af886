package proof

import (
	"context"
	"slices"
	"strings"
	"time"

	"autobuild/internal/git"
	"autobuild/reaper"
	"autobuild/reaper/census"
	"autobuild/reaper/testfiles"
)

// ContrastLog is the file in a session directory that holds the output of its new tests on base's code.
const ContrastLog = "new-tests.log"

// contrast is a run of a landing's tests and own checks on the code that it stands on.
type contrast struct {
	*run // nil if nothing could fail there
	Landing
	check    reaper.Check
	files    []testfiles.Change
	newTests bool // it adds or edits some, and changes code too
}

// startContrasts starts one for each landing, apart from an undo.
func (t *trial) startContrasts(ctx context.Context) (contrasts []contrast, err error) {
	for _, l := range t.Landings {
		if l.Record.Undo {
			continue
		}
		c := contrast{Landing: l, files: t.files}
		if len(t.Landings) > 1 {
			c.files, err = t.testFiles(l.Onto, l.Commit, reaper.Commands(t.p.Config, l.Task))
			if err != nil {
				return nil, err
			}
		}
		if err := t.planContrast(&c); err != nil {
			return nil, err
		}
		if len(c.check.Commands) > 0 && t.suspected == nil { // a second look is seldom followed by a landing
			c.run = t.start(ctx, c.check, sameCode)
		}
		contrasts = append(contrasts, c)
	}
	return contrasts, nil
}

// planContrast sets the check that a contrast needs, if it needs one.
func (t *trial) planContrast(c *contrast) (err error) {
	edits := map[string]git.Entry{}
	for _, f := range c.files {
		if f.Role != testfiles.Unsure {
			edits[f.Path] = f.OldCode
			c.newTests = c.newTests || f.Role != testfiles.Runner && f.New.ID != ""
		}
	}
	if !c.newTests && len(c.Task.Checks) == 0 {
		return nil
	}
	changes, err := t.changes(c.Onto, c.Commit)
	if err != nil {
		return err
	}
	changesCode := slices.ContainsFunc(changes, func(change git.Change) bool {
		entry, swapped := edits[change.Path]
		return !swapped || entry != change.New
	})
	if !changesCode {
		return nil
	}
	c.check = reaper.Check{Commands: c.Task.Checks, KeepGoing: true, Log: c.log(ContrastLog)}
	if c.newTests {
		c.check.Commands = reaper.Commands(t.p.Config, c.Task)
	}
	c.check.Commit, err = t.edited(c.Onto, edits)
	return err
}

// limitContrasts bounds how long a landing waits for its grade, once the checks have passed in so much time.
func (t *trial) limitContrasts(contrasts []contrast, took time.Duration) {
	t.patience = max(10*time.Second, 2*took)
	for _, c := range contrasts {
		if c.run != nil {
			t.giveUp(c.run, t.patience)
		}
	}
}

// finish waits for a contrast, and reports whether it has a result that can be believed.
func (t *trial) finish(ctx context.Context, c *contrast) bool {
	if c.run == nil {
		t.runContrast(ctx, c, sameCode)
	}
	result, err := c.wait()
	if result.Failure == nil || err != nil {
		return err == nil
	}
	// The failure may not be the code's: another run had the port, or the project's checks build the program.
	all := reaper.Commands(t.p.Config, c.Task)
	lacksProgram := result.Failure.CouldNotStart() || strings.Contains(result.Failure.Output, ": not found")
	lacksBuild := lacksProgram && !slices.Equal(all, c.check.Commands)
	if !lacksBuild && !result.Failure.MayBeClash() {
		return true
	}
	c.check.Commands = all
	t.runContrast(ctx, c, never)
	return c.err == nil && (c.result.Failure == nil || !c.result.Failure.MayBeClash())
}

// runContrast runs a contrast's check now. An error of the run's own only means that it has no result.
func (t *trial) runContrast(ctx context.Context, c *contrast, m memory) {
	c.run = t.start(ctx, c.check, m)
	t.giveUp(c.run, t.patience)
	<-c.done
}

// shownBy names the test or the command that fails in a finished contrast, and that the work passes. It is "" if none does.
func (t *trial) shownBy(ctx context.Context, c contrast, d difference) (string, error) {
	if c.result.Failure == nil {
		return "", nil
	}
	commands := reaper.Commands(t.p.Config, c.Task)
	then, now := rollOf(c.result, commands), rollOf(t.work, commands)
	passes := ids(now.with(census.Passed))
	changed := ids(slices.Concat(d.added, d.edited))
	for _, e := range then.with(census.Failed) {
		if passes[e.id()] && changed[e.id()] {
			return e.Name(), nil
		}
	}
	for _, step := range c.result.Steps {
		if step.Failure != nil && slices.Contains(c.Task.Checks, step.Command) {
			return step.Command, nil
		}
	}
	if !c.newTests {
		return "", nil
	}
	// Any other failure counts only if it is the new tests' doing.
	command := c.result.Failure.Command
	base, err := t.onBase(ctx)
	if err != nil {
		return "", err
	}
	if failureOf(base, command) != nil {
		hadTests, err := t.baseHasTests()
		if hadTests || err != nil {
			return "", err
		}
	}
	if len(now.tests) == 0 {
		return command, nil
	}
	ran := ids(then.tests)
	for _, e := range d.added { // it cannot even be compiled or imported
		if passes[e.id()] && !ran[e.id()] {
			return e.Name(), nil
		}
	}
	return t.shownByData(ctx, c, then, passes)
}

// shownByData names a test that fails in a contrast though its own text is as it was, if the landing changes its data.
func (t *trial) shownByData(ctx context.Context, c contrast, then roll, passes map[string]bool) (string, error) {
	holders, err := t.holders(ctx)
	changesData := slices.ContainsFunc(c.files, func(f testfiles.Change) bool {
		return f.Role == testfiles.Test && !holders[f.Path]
	})
	for _, e := range then.with(census.Failed) {
		if changesData && passes[e.id()] {
			return e.Name(), err
		}
	}
	return "", err
}
