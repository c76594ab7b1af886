package queue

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
	rechecking // the head failed, and is checked again with no other check running
)

// isSound reports whether there is a candidate, and nothing is known against it.
func (s stage) isSound() bool { return s == built || s == checking || s == passed }

func (s stage) hasFailed() bool { return s == failed || s == rechecking }

// view is all that the queue decides from.
type view struct {
	stages  []stage
	window  int  // how many candidates may be built
	slots   int  // how many checks may run
	running int  // checks that hold a slot, in any lane, cancelled ones too
	ending  bool // a cancelled one is among them
	quiet   bool // some lane's head waits for the other checks to end
	hung    bool // the lane's first failure is a timeout
	fresh   bool // the lane's last check has only just begun
}

type verb uint8

const (
	wait    verb = iota
	build        // the entry at
	check        // the entry at, and with it those ahead
	deliver      // the entries up to and including at
	discard      // the candidates from at on
	recheck      // the head
	recall       // the check of the entry at, so that one check can take in those behind it too
)

type move struct {
	verb verb
	at   int
}

// decide is the merge queue's one decision: what to do next.
func decide(v view) move {
	sound := 0 // how many at the front are
	for sound < len(v.stages) && v.stages[sound].isSound() {
		sound++
	}
	for i := sound - 1; i >= 0; i-- {
		if v.stages[i] == passed {
			return move{deliver, i}
		}
	}
	if sound == len(v.stages) {
		return v.nextCheck(sound)
	}
	next, isHead := v.stages[sound], sound == 0
	hasCandidatesBehind := sound+1 < len(v.stages) && v.stages[sound+1] != unbuilt
	switch {
	case next == stuck && isHead, next == unbuilt && sound < v.window:
		return move{build, sound}
	case !next.hasFailed():
		return v.nextCheck(sound)
	case hasCandidatesBehind:
		return move{discard, sound + 1}
	case next == failed && isHead && v.running == 0:
		return move{recheck, 0}
	}
	return v.narrowDown(sound)
}

// uncovered finds the candidates before end that no running check covers.
func (v view) uncovered(end int) (first, count int) {
	first = end
	for first > 0 && v.stages[first-1] == built {
		first--
	}
	return first, end - first
}

// nextCheck shares the unchecked candidates before end among the free slots.
func (v view) nextCheck(end int) move {
	first, count := v.uncovered(end)
	free := v.slots - v.running
	worthRecalling := first > 0 && v.fresh && !v.ending
	switch {
	case count == 0 || v.quiet:
		return move{verb: wait}
	case free > 0:
		return checkShare(first, count, free)
	case free == 0 && worthRecalling:
		return move{recall, first - 1}
	}
	return move{verb: wait}
}

// narrowDown looks for the cause of a failure among the candidates ahead of the one that failed.
func (v view) narrowDown(failedAt int) move {
	first, count := v.uncovered(failedAt)
	free := v.slots - v.running
	switch {
	case count == 0 || free <= 0 || v.quiet:
		return move{verb: wait}
	case v.hung: // each half that held the cause would cost another timeout
		return move{check, first}
	}
	return checkShare(first, count+1, free+1) // the one that failed is a suspect too, and has been checked
}

// checkShare checks the first of some equal shares of count candidates.
func checkShare(first, count, shares int) move {
	size := (count + shares - 1) / shares
	return move{check, first + size - 1}
}
