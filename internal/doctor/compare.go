package doctor

import (
	"context"
	"slices"
	"time"

	"autobuild/reaper"
	"autobuild/session/worktree"
)

// The checks never run in the user's checkout: they would write there, and base may hold an agent's code.
// What the checkout has is added to a twin of it instead.

// narrowingTime is how long trials may go on that only make a refusal more exact.
const narrowingTime = time.Minute

// compare looks for a command that fails in a clean worktree, and passes in one like the checkout.
// It also returns the last trial in such a one.
func (r *rehearsal) compare(ctx context.Context, clean trial, all []difference) (*cause, trial) {
	checks := reaper.Commands(r.p.Config)
	var twin *worktree.Twin
	var err error
	r.await("", func() { twin, err = r.p.Pool.NewTwin(ctx, r.base.Base, checks) })
	if err != nil {
		return nil, trial{err: err}
	}
	defer twin.Close()
	var plans [][]string
	if !clean.setupFailed() {
		plans = append(plans, checks)
	}
	if len(twin.Setup()) > 0 { // it may be setup that reads the file
		plans = append(plans, slices.Concat(twin.Setup(), checks))
	}
	var likeCheckout trial
	for _, commands := range plans {
		runWith := func(some []difference) trial { return r.runInTwin(ctx, twin, commands, some) }
		likeCheckout = runWith(all)
		for _, f := range clean.failures() {
			if likeCheckout.passed(f.Command) {
				passes := func(some []difference) bool { return runWith(some).passed(f.Command) }
				return r.blameDifferences(f, all, passes), likeCheckout
			}
		}
	}
	return nil, likeCheckout
}

// runInTwin runs commands with some of what the checkout has.
func (r *rehearsal) runInTwin(ctx context.Context, twin *worktree.Twin, commands []string, some []difference) trial {
	var paths, env []string
	for _, d := range some {
		if d.isVariable() {
			env = append(env, d.entry)
		} else {
			paths = append(paths, d.name)
		}
	}
	var t trial
	var failures []*worktree.Failure
	r.await("", func() { failures, t.err = twin.Try(ctx, commands, paths, env) })
	for i, failure := range failures {
		t.steps = append(t.steps, reaper.Step{Command: commands[i], Failure: failure})
	}
	return t
}

// blameDifferences names those that a failed command needs to pass. It is nil if the command passed by chance.
func (r *rehearsal) blameDifferences(f *worktree.Failure, all []difference, passes func([]difference) bool) *cause {
	needed := all
	if !f.TimedOut {
		r.say("that passes; finding what makes the difference")
		needed = narrow(likelyFirst(all, f), passes, time.Now().Add(narrowingTime))
		if len(needed) == 0 || !passes(needed) {
			return nil
		}
	}
	why := " in a clean worktree, and passes with what your checkout has: " + describe(needed)
	return &cause{failure: f, why: why, fix: r.supply(needed)}
}

// narrow leaves out all that passes does not need, in ever smaller parts, from the end. At the deadline it stops.
func narrow[T any](all []T, passes func([]T) bool, deadline time.Time) []T {
	for size := len(all); size > 0; {
		size = (min(size, len(all)) + 1) / 2
		for end := len(all); end > 0 && time.Now().Before(deadline); end -= size {
			rest := slices.Concat(all[:max(0, end-size)], all[end:])
			if passes(rest) {
				all = rest
			}
		}
		if size == 1 {
			break
		}
	}
	return all
}

// likelyFirst puts first the differences that a failure speaks of.
func likelyFirst(all []difference, f *worktree.Failure) []difference {
	var named, others []difference
	for _, d := range all {
		if d.isNamedIn(f) {
			named = append(named, d)
		} else {
			others = append(others, d)
		}
	}
	return slices.Concat(named, others)
}
