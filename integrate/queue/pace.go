package queue

import "time"

// pace is how far ahead the queue works, and how many checks it runs at once.
type pace struct {
	window, maxWindow int
	slots, maxSlots   int
	clashes           int
	sinceClash        int           // landings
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
	p.sinceClash += n
	if p.clashes == 1 && p.sinceClash >= probation {
		p.slots = p.maxSlots
	}
}

// clashed notes a check that failed beside others and passed alone. It reports whether that changes the pace.
func (p *pace) clashed() bool {
	if p.slots == 1 {
		return false
	}
	p.slots = 1
	p.clashes++
	p.sinceClash = 0
	return true
}
