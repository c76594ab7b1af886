package proc

import "time"

// Beat is how often a Stopwatch must be read.
const Beat = time.Second

// Stopwatch measures the time that this process was awake. A gap between two
// readings that is much longer than Beat was spent suspended, and hardly counts.
type Stopwatch struct {
	last  time.Time
	total time.Duration
}

// NewStopwatch starts at zero.
func NewStopwatch() *Stopwatch { return &Stopwatch{last: time.Now()} }

// Elapsed is the time awake so far.
func (s *Stopwatch) Elapsed() time.Duration {
	now := time.Now()
	gap := now.Sub(s.last)
	if gap > 2*Beat {
		gap = Beat
	}
	s.last = now
	s.total += gap
	return s.total
}
