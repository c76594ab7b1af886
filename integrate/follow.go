package integrate

import (
	"time"

	"autobuild/integrate/forge"
)

// pull is all that is decided from, for one task in review.
type pull struct {
	// From the records.
	undo      bool
	edited    bool     // its title or body changed since it was worked on
	needs     []string // the tasks that it depends on, and that are not merged
	unready   bool     // one of those is not in review with its work pushed
	published bool     // the remote has its work, and a pull request against the right branch
	needed    bool     // a dependent needs it up to date with base
	pushed    time.Time

	// From git.
	deleted   bool // its branch is gone from the remote
	overtaken bool // the remote's branch has a person's commits that the work lacks
	stack

	// From the forge. state is "" if it has no pull request.
	state     forge.State
	draft     bool
	elsewhere bool // a person has pointed it at another branch
	ci        forge.CIState
	inherited bool // each check that fails also fails on the commit that the work stands on
	asked     bool // a review asks for changes that no session was told of
	vetoed    bool // a review that asks for changes still stands
	refusal   string
	refused   time.Time // when the forge first refused to merge this head
}

// stack is how work stands to base, and to the work in review that it is built on.
type stack struct {
	target    string // the branch against which its pull request shows the least of other work
	adrift    bool   // what it stands on was rewritten, or has moved on
	behind    bool   // it lacks base's tip
	conflicts bool   // with base's tip
}

type step uint8

const (
	rest    step = iota
	finish       // it was merged
	abandon      // it was closed
	take         // a person's commits
	rebuild      // on what it must stand on now, with no session
	publish
	repair
)

// upkeep is what a pull request needs next, short of being merged.
func (p pull) upkeep() step {
	switch {
	case p.state == forge.StateMerged:
		return finish
	case p.state == forge.StateClosed || p.deleted:
		return abandon
	case p.overtaken:
		return take
	case p.unready:
		return rest
	case p.edited || p.adrift || p.conflicts || (p.needed || p.inherited) && p.behind && len(p.needs) == 0:
		return rebuild
	case !p.published:
		return publish
	case !p.undo && (p.asked || p.ci == forge.CIFailed && !p.inherited):
		return repair
	}
	return rest
}

const inheritedFailure = "fails only checks that the forge also fails without it, so it waits for those to be fixed"

// patience is how long a merge is waited for.
type patience struct {
	grace  time.Duration // for checks to appear, and for the forge to allow a merge
	checks time.Duration // for checks to end
}

// delay says why a pull request cannot be merged now, and whether that should pass without a person.
func (p pull) delay(wait patience, now time.Time) (why string, passing bool) {
	age := now.Sub(p.pushed)
	switch {
	case len(p.needs) > 0:
		return "waits for " + p.needs[0] + " to be merged", false
	case p.state != forge.StateOpen || !p.published:
		return "is not open yet", false
	case p.draft:
		return "is a draft", false
	case p.elsewhere:
		return "was pointed at another branch", false
	case p.inherited:
		return inheritedFailure, false
	case p.ci == forge.CIFailed:
		return "fails the forge's checks", false
	case p.ci == forge.CIPending && age > wait.checks:
		return "has checks on the forge that did not end within check_timeout_seconds", false
	// A quick check can pass before a slow one has begun.
	case p.ci == forge.CIPending, p.ci == forge.CINone && age < wait.grace, age < wait.grace/10:
		return "waits for the forge's checks", true
	case p.vetoed:
		return "waits for the reviewer who asked for changes to approve", false
	}
	return "", false
}

// round is what pr_auto_merge does in one pass. Its numbers are positions in the list of pulls.
type round struct {
	merge   []int    // to try in order, until one is merged
	update  int      // to bring up to date with base if none was, or -1
	why     []string // for each, what it waits for
	waiting bool     // for something that needs no person
}

// plan merges only a head that contains base's tip, so the tree that lands is
// the one that was checked. Each merge puts the others behind, so they are
// brought up to date one at a time. updating says that one is being checked.
func plan(pulls []pull, updating bool, wait patience, now time.Time) round {
	r := round{update: -1, why: make([]string, len(pulls))}
	var behind []int
	for i, p := range pulls {
		why, passing := p.delay(wait, now)
		switch {
		case why != "":
		case p.behind:
			why, behind = "waits for its turn to be merged", append(behind, i)
		default:
			r.merge = append(r.merge, i)
			passing = p.refused.IsZero() || now.Sub(p.refused) < wait.grace
			why = p.refusal
		}
		r.why[i], r.waiting = why, r.waiting || passing
		updating = updating || passing && !p.behind
	}
	if len(behind) > 0 {
		if r.waiting = true; !updating {
			r.update = behind[0]
		}
	}
	return r
}
