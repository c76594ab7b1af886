package proof

import (
	"context"
	"slices"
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
	*run
	check    reaper.Check // it has no commands if nothing could fail there
	newTests bool         // the landing adds or edits some
}

func (t *trial) startContrasts(ctx context.Context) (err error) {
	for i, p := range t.parts {
		c := &t.parts[i].contrast
		*c, err = t.planContrast(p)
		if err != nil {
			return err
		}
		if len(c.check.Commands) > 0 && t.suspected == nil { // a second look is seldom followed by a landing
			c.run = t.start(ctx, c.check, sameCode)
		}
	}
	return nil
}

func (t *trial) planContrast(p part) (c contrast, err error) {
	edits := map[string]git.Entry{}
	for _, f := range p.files {
		if f.Role != testfiles.Unsure {
			edits[f.Path] = f.OldCode
			c.newTests = c.newTests || f.Role != testfiles.Runner && f.New.ID != ""
		}
	}
	if !c.newTests && !reaper.HasCheck(p.Task.Checks) {
		return c, nil
	}
	changes, err := t.p.Changes(p.Onto, p.Commit)
	changesCode := slices.ContainsFunc(changes, func(change git.Change) bool {
		entry, swapped := edits[change.Path]
		return !swapped || entry != change.New
	})
	if !changesCode || err != nil {
		return c, err
	}
	c.check = reaper.Check{Commands: p.Task.Checks, KeepGoing: true, Log: p.log(ContrastLog)}
	if c.newTests {
		c.check.Commands = t.commandsOf(p.Task)
	}
	c.check.Commit, err = t.edited(p.Onto, edits)
	return c, err
}

// limitWaiting bounds the runs that are meant to fail on base's code, once the checks have passed in so much time.
func (t *trial) limitWaiting(took time.Duration) {
	t.patience = max(10*time.Second, 2*took)
	if t.base.own != nil {
		t.giveUp(t.base.own, t.patience)
	}
	for _, p := range t.parts {
		if p.contrast.run != nil {
			t.giveUp(p.contrast.run, t.patience)
		}
	}
}

// runPatiently runs a check for a grade. An error of the run's only means that it has no result.
func (t *trial) runPatiently(ctx context.Context, check reaper.Check, m memory) *run {
	r := t.start(ctx, check, m)
	t.giveUp(r, t.patience)
	<-r.done
	return r
}

// finish waits for a part's contrast, and reports whether it has a result that can be believed.
func (t *trial) finish(ctx context.Context, p *part) bool {
	c := &p.contrast
	if c.run == nil {
		c.run = t.runPatiently(ctx, c.check, sameCode)
	}
	result, err := c.wait()
	if result.Failure == nil || err != nil {
		return err == nil
	}
	if !result.Failure.MayBeClash() && !t.lacksBuild(ctx, *p) {
		return true
	}
	c.check.Commands = t.commandsOf(p.Task)
	c.run = t.runPatiently(ctx, c.check, never)
	return c.err == nil && (c.result.Failure == nil || !c.result.Failure.MayBeClash())
}

// lacksBuild reports whether a contrast left out the project's checks, though the task's own need what those build.
// They do if, by themselves, they fail on the work too.
func (t *trial) lacksBuild(ctx context.Context, p part) bool {
	own := p.contrast.check.Commands
	if slices.Equal(own, t.commandsOf(p.Task)) {
		return false
	}
	r := t.runPatiently(ctx, reaper.Check{Commit: p.Commit, Commands: own, KeepGoing: true}, sameCode)
	return r.err != nil || r.result.Failure != nil
}

// shownBy names a test or a command that fails in a finished contrast, and that the work passes. It is "" if none does.
func (t *trial) shownBy(ctx context.Context, p part, d difference) (string, error) {
	c := p.contrast
	if c.result.Failure == nil {
		return "", nil
	}
	commands := t.commandsOf(p.Task)
	then, now := rollOf(c.result, commands), rollOf(t.work, commands)
	passes := ids(now.with(census.Passed))
	changed := ids(slices.Concat(d.added, d.edited))
	for _, e := range then.with(census.Failed) {
		if passes[e.id()] && changed[e.id()] {
			return e.Name(), nil
		}
	}
	for _, step := range c.result.Steps {
		if step.Failure != nil && slices.Contains(p.Task.Checks, step.Command) {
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
	for _, e := range then.with(census.Failed) { // its own text is as it was
		if passes[e.id()] && slices.ContainsFunc(p.files, isData) {
			return e.Name(), nil
		}
	}
	return "", nil
}
