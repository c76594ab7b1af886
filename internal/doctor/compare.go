package doctor

import (
	"context"
	"slices"
	"time"

	"autobuild/reaper"
	"autobuild/session/worktree"
)

// The checks never run in the user's checkout: they would write there, and base may hold an agent's code.
// What the checkout has is added to a worktree instead, as the copy and sandbox_env settings would add it.

// narrowingTime is how long trials may go on that only make a refusal more exact.
const narrowingTime = time.Minute

// runWith runs setup and the checks with some of what the checkout has. Their output may show it, so there is no log.
func (r *rehearsal) runWith(ctx context.Context, some []difference) trial {
	var patterns, env []string
	for _, d := range some {
		if d.isVariable() {
			env = append(env, d.entry)
		} else {
			patterns = append(patterns, worktree.CopyPattern(d.name))
		}
	}
	return r.runChecks(ctx, r.p.Pool.Adding(patterns, env), reaper.Commands(r.p.Config), "")
}

// blameDifferences finds the cause of a command that fails in a clean worktree, and passes in one like the checkout.
func (r *rehearsal) blameDifferences(ctx context.Context, clean, likeCheckout trial, all []difference) *cause {
	failures := clean.failures()
	at := slices.IndexFunc(failures, func(f *worktree.Failure) bool { return likeCheckout.gotPast(clean, f) })
	if at < 0 {
		return nil
	}
	f := failures[at]
	needed := all
	if !f.TimedOut {
		r.say("that passes; finding what makes the difference")
		passes := func(some []difference) bool { return r.runWith(ctx, some).gotPast(clean, f) }
		needed = narrow(likelyFirst(all, f), passes, time.Now().Add(narrowingTime))
		if len(needed) == 0 || !passes(needed) { // it passed by chance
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
