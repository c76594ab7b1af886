// Package integrate takes finished work to where it belongs: through the merge
// queue onto the base branch, or onto a branch or pull request for review.
//
// It is not part of autobuild's library: its names may change in any release.
package integrate

import (
	"slices"
	"time"
)

// stage is how far an entry of the queue has come. Each candidate is built on
// the one before it, so a check of one covers all that are ahead of it.
type stage uint8

const (
	unbuilt stage = iota
	stuck         // it fits base but not those ahead, so it waits to be the head
	built         // and not being checked, except as part of a later one
	checking
	passed
	failed     // it, or one ahead of it, is at fault
	confirming // the head failed, and is on retrial with no other check running
)

// view is all that the queue decides from.
type view struct {
	stages  []stage
	window  int  // how many candidates may be built
	slots   int  // how many checks may run
	running int  // checks that hold a slot, in any lane, cancelled ones too
	quiet   bool // some lane's head waits for the other checks to end
	hung    bool // the lane's first failure is a timeout
	fresh   bool // the lane's last check has only just begun, and no cancelled one holds a slot
}

type verb uint8

const (
	wait    verb = iota
	build        // the entry at
	check        // the entry at, and with it those ahead
	land         // the entries up to and including at
	discard      // the candidates from at on
	confirm      // the head
	recall       // the check of the entry at, so that one check can take in those behind it too
)

type move struct {
	verb verb
	at   int
}

// decide is the merge queue's one decision: what to do next.
func decide(v view) move {
	// sound counts the candidates at the front against which nothing is known.
	sound := slices.IndexFunc(v.stages, func(s stage) bool { return s != built && s != checking && s != passed })
	if sound < 0 {
		sound = len(v.stages)
	}
	for i := sound - 1; i >= 0; i-- {
		if v.stages[i] == passed {
			return move{land, i}
		}
	}
	splitting := false
	if sound < len(v.stages) {
		switch s := v.stages[sound]; {
		case s == stuck && sound == 0, s == unbuilt && sound < v.window:
			return move{build, sound}
		case s != failed && s != confirming:
		case sound+1 < len(v.stages) && v.stages[sound+1] != unbuilt:
			return move{discard, sound + 1}
		case sound == 0 && s == failed && v.running == 0:
			return move{confirm, 0}
		default:
			splitting = true
		}
	}
	// Share the candidates that no running check covers among the free slots.
	first := sound
	for first > 0 && v.stages[first-1] == built {
		first--
	}
	uncovered, free := sound-first, v.slots-v.running
	if uncovered > 0 && free == 0 && first > 0 && v.fresh && !splitting && !v.quiet {
		return move{recall, first - 1}
	}
	if uncovered == 0 || free <= 0 || v.quiet {
		return move{verb: wait}
	}
	if splitting && v.hung { // each half that held the cause would cost another timeout
		return move{check, first}
	}
	if splitting { // the one that failed is a suspect too, and has been checked
		uncovered, free = uncovered+1, free+1
	}
	return move{check, first + (uncovered+free-1)/free - 1}
}

// pace is how far ahead the queue works, and how many checks it runs at once.
type pace struct {
	window, maxWindow int
	slots, maxSlots   int
	clashes           int
	sinceClash        int
	lastPass          time.Duration // how long the latest check that passed took
}

func newPace(slots, window int) pace {
	if window == 0 {
		window = max(32, 4*slots)
	}
	return pace{window: window, maxWindow: window, slots: slots, maxSlots: slots}
}

// fresh reports whether a check of this age is better begun again with more work in it than waited for.
// Quick checks never are: stopping one costs about as much as finishing it.
func (p *pace) fresh(age time.Duration) bool { return p.lastPass >= time.Second && age < p.lastPass/4 }

func (p *pace) failed() { p.window = max(1, p.window/2) }

func (p *pace) landed(n int) {
	const probation = 20 // landings after which a first clash is put down to a flaky check
	p.window = min(p.maxWindow, p.window+n)
	if p.sinceClash += n; p.clashes == 1 && p.sinceClash >= probation {
		p.slots = p.maxSlots
	}
}

// clashed notes a check that failed beside others and passed alone. It reports whether that changes the pace.
func (p *pace) clashed() bool {
	if p.slots == 1 {
		return false
	}
	p.slots, p.clashes, p.sinceClash = 1, p.clashes+1, 0
	return true
}
