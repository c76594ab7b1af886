package integrate

import (
	"slices"
	"strings"

	"autobuild/session/worktree"
)

// subject is what one run of a retrial checks.
type subject uint8

const (
	theWork       subject = iota
	theWorkAfresh         // with setup run again from nothing
	itsBase
	lastGood // a commit that has passed the failing command in this run
)

// outcome is how a retrial ends.
type outcome uint8

const (
	workPasses outcome = iota
	workFails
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

	ownChecks       []string // the task's own, which base is not meant to pass
	passedElsewhere []string // those of them that another task has passed in this run
	flaky           []string // commands that have failed and then passed on one tree
	hungBefore      bool     // the session was to fix this very timeout
	baseWasGood     bool     // base has passed these checks
	hasLastGood     bool     // some other commit has, in this run
}

// hold runs the checks that it takes to explain a first failure.
func (t retrial) hold(first *worktree.Failure) (ruling, error) {
	failure, err := first, error(nil)
	if !t.hungBefore {
		failure, err = t.check(theWork)
	}
	if failure == nil || err != nil {
		return ruling{outcome: workPasses}, err
	}
	r, err := t.lookElsewhere(failure)
	if r.outcome != workFails || err != nil {
		return r, err
	}
	// An outage may have ended just before base was checked, so the work has the last word.
	for _, next := range t.lastTries(failure) {
		r.work, err = t.check(next)
		if r.work == nil || err != nil {
			return ruling{outcome: workPasses}, err
		}
	}
	return r, nil
}

// lookElsewhere checks commits without the work. If they pass, the work fails by itself.
func (t retrial) lookElsewhere(failure *worktree.Failure) (r ruling, err error) {
	r.work = failure
	isOwn := slices.Contains(t.ownChecks, failure.Command)
	switch {
	case isOwn && slices.Contains(t.passedElsewhere, failure.Command):
		r.base, err = t.check(lastGood)
		return r.ifBaseFails(outage), err
	case isOwn:
		return ruling{outcome: workFails, work: failure}, nil
	}
	r.base, err = t.check(itsBase)
	if r.base == nil || t.baseWasGood || err != nil {
		return r.ifBaseFails(outage), err
	}
	if t.hasLastGood {
		control, err := t.check(lastGood)
		if control != nil || err != nil {
			return r.ifBaseFails(outage), err
		}
	}
	if !r.base.TimedOut { // it may be flaky
		r.base, err = t.check(itsBase)
	}
	return r.ifBaseFails(redBase), err
}

func (r ruling) ifBaseFails(then outcome) ruling {
	r.outcome = workFails
	if r.base != nil {
		r.outcome = then
	}
	return r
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
	if r.outcome != workFails {
		return r.outcome != workPasses
	}
	output := strings.ToLower(r.work.Output)
	return slices.ContainsFunc(clashSigns, func(sign string) bool { return strings.Contains(output, sign) })
}
