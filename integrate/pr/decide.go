package pr

import (
	"time"

	"autobuild/integrate/forge"
	"autobuild/internal/config"
)

// facts are all that is decided from, for one task in review.
type facts struct {
	// From the records.
	undo      bool
	edited    bool     // its title or body changed since it was worked on
	unchecked bool     // neither it nor the project has a check
	held      string   // why hold_for_review keeps it for a person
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

type step uint8

const (
	nothing     step = iota
	finish           // it was merged
	abandon          // it was closed
	takeCommits      // that a person pushed
	rebuild          // on what it must stand on now, with no session
	publish
	repair
)

// nextStep is what a pull request needs next, short of being merged.
func (f facts) nextStep() step {
	switch {
	case f.state == forge.StateMerged:
		return finish
	case f.state == forge.StateClosed || f.deleted:
		return abandon
	case f.overtaken:
		return takeCommits
	case f.unready:
		return nothing
	case f.needsRebuild():
		return rebuild
	case !f.published:
		return publish
	case f.needsRepair():
		return repair
	}
	return nothing
}

func (f facts) needsRebuild() bool {
	isOutdated := f.edited || f.adrift || f.conflicts
	wantsBase := f.needed || f.inherited
	canCatchUp := f.behind && len(f.needs) == 0
	return isOutdated || wantsBase && canCatchUp
}

func (f facts) needsRepair() bool {
	failsByItself := f.ci == forge.CIFailed && !f.inherited
	return !f.undo && (f.asked || failsByItself)
}

const (
	inheritedFailure = "fails only checks that the forge also fails without it, so it waits for those to be fixed"
	failsChecks      = "fails the forge's checks"
	waitsForReviewer = "waits for the reviewer who asked for changes to approve"
)

// patience is how long a merge is waited for.
type patience struct {
	grace  time.Duration // for checks to appear, and for the forge to allow a merge
	checks time.Duration // for checks to end
}

func patienceOf(c config.Config) patience {
	return patience{
		grace:  time.Duration(c.PRGraceSeconds) * time.Second,
		checks: time.Duration(c.CheckTimeoutSeconds) * time.Second,
	}
}

// whyNotMerge says why a pull request cannot be merged now, and whether that should pass without a person.
func (f facts) whyNotMerge(wait patience, now time.Time) (why string, passing bool) {
	age := now.Sub(f.pushed)
	checksMayAppear := f.ci == forge.CINone && age < wait.grace
	slowChecksMayBegin := age < wait.grace/10 // a quick one can pass before they have
	switch {
	case f.held != "":
		return f.held, false
	case len(f.needs) > 0:
		return "waits for " + f.needs[0] + " to be merged", false
	case f.state != forge.StateOpen || !f.published:
		return "is not open yet", false
	case f.unchecked:
		return "has no checks, so it is left for a person to merge", false
	case f.draft:
		return "is a draft", false
	case f.elsewhere:
		return "was pointed at another branch", false
	case f.inherited:
		return inheritedFailure, false
	case f.ci == forge.CIFailed:
		return failsChecks, false
	case f.ci == forge.CIPending && age > wait.checks:
		return "has checks on the forge that did not end within check_timeout_seconds", false
	case f.ci == forge.CIPending, checksMayAppear, slowChecksMayBegin:
		return "waits for the forge's checks", true
	case f.vetoed:
		return waitsForReviewer, false
	}
	return "", false
}

// mergePlan is what pr_auto_merge does in one round. Its numbers are positions in the list of pull requests.
type mergePlan struct {
	merge   []int    // to try in order, until one is merged
	update  int      // to bring up to date with base if none was, or -1
	why     []string // for each, what it waits for
	waiting bool     // for something that needs no person
}

// planMerges merges only a head that contains base's tip, so the tree that lands is
// the one that was checked. Each merge puts the others behind, so they are
// brought up to date one at a time. updating says that one is being checked.
func planMerges(pulls []facts, updating bool, wait patience, now time.Time) mergePlan {
	plan := mergePlan{update: -1, why: make([]string, len(pulls))}
	var behind []int
	for i, f := range pulls {
		why, passing := f.whyNotMerge(wait, now)
		switch {
		case why != "":
		case f.behind:
			behind = append(behind, i)
			why = "waits for its turn to be merged"
		default:
			plan.merge = append(plan.merge, i)
			why = f.refusal
			passing = f.refused.IsZero() || now.Sub(f.refused) < wait.grace
		}
		plan.why[i] = why
		plan.waiting = plan.waiting || passing
		updating = updating || passing && !f.behind
	}
	if len(behind) > 0 {
		plan.waiting = true
		if !updating {
			plan.update = behind[0]
		}
	}
	return plan
}
