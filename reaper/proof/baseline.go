package proof

import (
	"context"
	"slices"

	"autobuild/reaper"
	"autobuild/reaper/testfiles"
)

// baseline is base, and its run of the checks. Mostly that is remembered, since base was the last landing.
type baseline struct {
	commit string
	// commands are those whose tests are counted: the project's checks or, if it has none, the tasks' own.
	commands []string

	run     *run
	retried bool
}

func (t *trial) startBase(ctx context.Context) {
	if t.base.run == nil {
		t.base.run = t.start(ctx, t.base.check(), t.memory(sameCode))
	}
}

func (b baseline) check() reaper.Check {
	return reaper.Check{Commit: b.commit, Commands: b.commands, KeepGoing: true}
}

// onBase is what the checks say of base. A failure may be a fluke or a clash, and would leave
// tests uncounted. So base then has a second run, once the trial's others have ended.
func (t *trial) onBase(ctx context.Context) (reaper.Result, error) {
	t.startBase(ctx)
	result, err := t.base.run.wait()
	mayBeFluke := err == nil && result.Failure != nil && !result.Failure.TimedOut
	if !mayBeFluke || t.base.retried {
		return result, err
	}
	t.all.Wait()
	t.base.run, t.base.retried = t.start(ctx, t.base.check(), never), true
	return t.base.run.wait()
}

// baseTests are those that ran on base. Base is not checked for a project whose runner cannot say.
func (t *trial) baseTests(ctx context.Context) (roll, error) {
	if t.base.run == nil && len(t.workTests().runners) == 0 {
		return roll{}, nil
	}
	result, err := t.onBase(ctx)
	return rollOf(result, t.base.commands), err
}

// workTests are those that the same commands ran on the work.
func (t *trial) workTests() roll { return rollOf(t.work, t.base.commands) }

func (t *trial) baseHasTests() (bool, error) {
	tests, err := t.finder.Tests(t.base.commit)
	return len(tests) > 0, err
}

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
