package integrate

import (
	"slices"
	"strings"

	"autobuild/internal/worktree"
)

// subject is what one run of a retrial checks.
type subject uint8

const (
	theWork       subject = iota
	theWorkAfresh         // with setup run again from nothing
	itsBase
	lastGood // the latest commit that passed in this run
)

// outcome is how a retrial ends.
type outcome uint8

const (
	acquitted outcome = iota // the work passes after all
	guilty
	redBase
	outage // a commit that has passed fails now, so the cause is outside the repository
)

// ruling is an outcome with its evidence.
type ruling struct {
	outcome outcome
	work    *worktree.Failure
	base    *worktree.Failure // nil unless base failed
}

// retrial finds out why work failed its checks. It rests on no result but those that it gets now.
type retrial struct {
	check func(subject) (*worktree.Failure, error)

	ownChecks   []string // the task's own, which base is not meant to pass
	flaky       []string // commands that have failed and then passed on one tree
	hungBefore  bool     // the session was to mend this very timeout
	baseWasGood bool     // base has passed these checks
	hasLastGood bool     // some other commit has, in this run
}

// hold runs the checks that it takes to explain a first failure.
func (t retrial) hold(first *worktree.Failure) (r ruling, err error) {
	r.work = first
	if !t.hungBefore {
		r.work, err = t.check(theWork)
	}
	if r.work == nil || err != nil {
		return r, err
	}
	if !slices.Contains(t.ownChecks, r.work.Command) {
		r.outcome, r.base, err = t.tryBase()
	}
	if r.base != nil || err != nil {
		return r, err
	}
	// An outage may have ended just before base was checked, so the work has the last word.
	for _, next := range t.lastTries(r.work) {
		r.work, err = t.check(next)
		if r.work == nil || err != nil {
			return r, err
		}
	}
	r.outcome = guilty
	return r, nil
}

// tryBase checks what the work stands on. If that fails, it says whether base is red or there is an outage.
func (t retrial) tryBase() (outcome, *worktree.Failure, error) {
	failure, err := t.check(itsBase)
	if failure == nil || err != nil {
		return acquitted, nil, err
	}
	if t.baseWasGood {
		return outage, failure, nil
	}
	if t.hasLastGood {
		control, err := t.check(lastGood)
		if control != nil || err != nil {
			return outage, failure, err
		}
	}
	if !failure.TimedOut {
		failure, err = t.check(itsBase)
	}
	if failure == nil {
		return acquitted, nil, err
	}
	return redBase, failure, err
}

// lastTries lists the runs that work must still fail, once base has passed. A check costs less than a repair.
func (t retrial) lastTries(failure *worktree.Failure) []subject {
	switch {
	case failure.TimedOut:
		return nil
	case slices.Contains(t.flaky, failure.Command):
		return []subject{theWorkAfresh, theWork, theWork}
	}
	return []subject{theWorkAfresh}
}

// clashSigns are what programs print when another has the port or the database that they need.
var clashSigns = []string{
	"already in use", "eaddrinuse", "already allocated", "is in use", "database is locked", "accessed by other users",
}

// mayBeClash reports whether tests that ran at the same time could explain the ruling.
func (r ruling) mayBeClash() bool {
	if r.outcome != guilty {
		return r.outcome != acquitted
	}
	output := strings.ToLower(r.work.Output)
	return slices.ContainsFunc(clashSigns, func(sign string) bool { return strings.Contains(output, sign) })
}
