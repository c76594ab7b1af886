package proof

import (
	"cmp"
	"context"
	"slices"

	"autobuild/reaper"
)

// baseline is base, and what the checks say of it. Mostly that is remembered, since base was the last landing.
type baseline struct {
	commit string
	// commands are those whose tests are counted: the project's checks, and the tasks' own that start a runner.
	commands []string

	configured, own *run
	result          *reaper.Result // of both, once they have ended
}

// startBase starts the runs of base that are sure to be needed.
func (t *trial) startBase(ctx context.Context) error {
	t.base.commands = t.configured
	reach, err := t.finder.Reach(t.base.commit, t.configured)
	if err != nil {
		return err
	}
	if reach.Runner {
		t.base.configured = t.start(ctx, t.base.check(t.configured), t.memory(sameCode))
	}
	var own []string
	for _, command := range t.check.Commands[len(t.configured):] {
		reach, err := t.finder.Reach(t.base.commit, []string{command})
		if err != nil {
			return err
		}
		if reach.Runner {
			own = append(own, command)
		}
	}
	if len(own) > 0 {
		t.base.own = t.start(ctx, t.base.check(own), t.memory(sameCode))
		t.base.commands = slices.Concat(t.configured, own)
	}
	return nil
}

func (b baseline) check(commands []string) reaper.Check {
	return reaper.Check{Commit: b.commit, Commands: commands, KeepGoing: true}
}

// onBase is what the counted commands say of base.
func (t *trial) onBase(ctx context.Context) (result reaper.Result, err error) {
	if t.base.result != nil {
		return *t.base.result, nil
	}
	if len(t.configured) > 0 {
		result, err = t.configuredOnBase(ctx)
	}
	if t.base.own != nil && err == nil {
		own, _ := t.base.own.wait() // one that was given up names no test
		result.Steps = slices.Concat(result.Steps, own.Steps)
		result.Failure = cmp.Or(result.Failure, own.Failure)
	}
	t.base.result = &result
	return result, err
}

// configuredOnBase runs the project's checks on base. A failure may be a fluke or a clash, and would leave
// tests uncounted. So base then has a second run, once the trial's others have ended.
func (t *trial) configuredOnBase(ctx context.Context) (reaper.Result, error) {
	check := t.base.check(t.configured)
	if t.base.configured == nil {
		t.base.configured = t.start(ctx, check, t.memory(sameCode))
	}
	result, err := t.base.configured.wait()
	if err != nil || result.Failure == nil || result.Failure.TimedOut {
		return result, err
	}
	t.all.Wait()
	return t.start(ctx, check, never).wait()
}

// baseTests are those that ran on base. Base is not checked only to learn that its runner cannot say.
func (t *trial) baseTests(ctx context.Context) (roll, error) {
	mayBeCounted := t.base.configured != nil || t.base.own != nil || len(t.workTests().runners) > 0
	if !mayBeCounted {
		code, err := codeID(t.p, t.base.commit)
		known, _ := t.results.get(code, t.configured)
		if len(rollOf(known.Result, t.configured).tests) == 0 || err != nil {
			return roll{}, err
		}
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
