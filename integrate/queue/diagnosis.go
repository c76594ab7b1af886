package queue

import (
	"slices"

	"autobuild/session/worktree"
)

// subject is what one run of a diagnosis checks.
type subject uint8

const (
	theWork       subject = iota
	theWorkAfresh         // with setup run again from nothing
	itsBase
	lastGood // a commit that has passed the failing command in this run
)

// outcome is how a diagnosis ends.
type outcome uint8

const (
	workPasses outcome = iota
	workFails
	redBase
	outage // a commit that has passed fails now, so the cause is outside the repository
)

// conclusion is an outcome with its evidence.
type conclusion struct {
	outcome outcome
	work    *worktree.Failure
	base    *worktree.Failure // nil unless base failed
}

// diagnosis finds out why work failed its checks. It rests on no result but those that it gets now.
type diagnosis struct {
	check func(subject) (*worktree.Failure, error)

	ownChecks       []string // the task's own, which base is not meant to pass
	passedElsewhere []string // those of them that another task has passed in this run
	flaky           []string // commands that have failed and then passed on one tree
	hungBefore      bool     // the session was to fix this very timeout
	baseWasGood     bool     // base has passed these checks
	hasLastGood     bool     // some other commit has, in this run
}

// run makes the checks that it takes to explain a first failure.
func (d diagnosis) run(first *worktree.Failure) (conclusion, error) {
	failure := first
	if !d.hungBefore {
		again, err := d.check(theWork)
		if again == nil || err != nil {
			return conclusion{outcome: workPasses}, err
		}
		failure = again
	}
	c, err := d.lookElsewhere(failure)
	if c.outcome != workFails || err != nil {
		return c, err
	}
	// An outage may have ended just before base was checked, so the work has the last word.
	for _, next := range d.lastTries(failure) {
		c.work, err = d.check(next)
		if c.work == nil || err != nil {
			return conclusion{outcome: workPasses}, err
		}
	}
	return c, nil
}

// lookElsewhere checks commits without the work. If they pass, the work fails by itself.
func (d diagnosis) lookElsewhere(failure *worktree.Failure) (c conclusion, err error) {
	c.work = failure
	isOwn := slices.Contains(d.ownChecks, failure.Command)
	switch {
	case isOwn && slices.Contains(d.passedElsewhere, failure.Command):
		c.base, err = d.check(lastGood)
		return c.ifBaseFails(outage), err
	case isOwn:
		return conclusion{outcome: workFails, work: failure}, nil
	}
	c.base, err = d.check(itsBase)
	if c.base == nil || d.baseWasGood || err != nil {
		return c.ifBaseFails(outage), err
	}
	if d.hasLastGood {
		control, err := d.check(lastGood)
		if control != nil || err != nil {
			return c.ifBaseFails(outage), err
		}
	}
	if !c.base.TimedOut { // it may be flaky
		c.base, err = d.check(itsBase)
	}
	return c.ifBaseFails(redBase), err
}

func (c conclusion) ifBaseFails(then outcome) conclusion {
	c.outcome = workFails
	if c.base != nil {
		c.outcome = then
	}
	return c
}

// lastTries lists the runs that work must still fail, once base has passed. A check costs less than a repair.
func (d diagnosis) lastTries(failure *worktree.Failure) []subject {
	switch {
	case failure.TimedOut:
		return nil
	case slices.Contains(d.flaky, failure.Command):
		return []subject{theWorkAfresh, theWork, theWork}
	}
	return []subject{theWorkAfresh}
}

// mayBeClash reports whether tests that ran at the same time could explain the conclusion.
func (c conclusion) mayBeClash() bool {
	if c.outcome != workFails {
		return c.outcome != workPasses
	}
	return c.work.MayBeClash()
}
