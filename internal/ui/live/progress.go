package live

import (
	"cmp"
	"time"

	"autobuild/backlog"
	"autobuild/internal/status"
)

// progress counts the tasks of the run that is going, or with none, of the backlog.
type progress struct {
	total, finished, stuck, underway int
	left                             time.Duration // 0 if there is nothing to go by
}

// measure takes each task to last as long as the finished ones did on average. What is
// left is then the work shared among the slots, or the longest chain if that is longer.
func measure(s *status.Overview, now time.Time) (p progress) {
	run := cmp.Or(s.Run, &status.Run{})
	var wanted []int
	var spent, samples time.Duration
	for i, row := range s.Tasks {
		wanted = append(wanted, i)
		if r := row.Record; r != nil && !r.Session.End.IsZero() && (row.State == backlog.StateDone || row.State == backlog.StateReview) {
			took := r.Session.End.Sub(r.Session.Start)
			for _, check := range r.CheckRuns {
				took += check.End.Sub(check.Start)
			}
			spent, samples = spent+took*time.Duration(max(1, r.Attempts)), samples+1
		}
	}
	if run.Active && len(run.Only) > 0 {
		wanted, _ = s.Snapshot.Find(run.Only...)
	}
	mean := spent / max(1, samples)
	chain, halted := make([]time.Duration, len(s.Tasks)), make([]bool, len(s.Tasks))
	var work time.Duration
	for _, i := range s.Snapshot.Needs(wanted...) {
		row, need := &s.Tasks[i], mean
		for _, d := range s.Snapshot.Dependencies(i) {
			chain[i], halted[i] = max(chain[i], chain[d]), halted[i] || halted[d] && row.State == backlog.StateWaiting
		}
		switch {
		case row.State == backlog.StateHeld:
			halted[i] = true
			continue
		case row.State == backlog.StateDone || row.State == backlog.StateReview:
			if run.Active && changed(row).Before(run.Started) {
				continue
			}
			p.finished, need = p.finished+1, 0
		case row.NeedsPerson() || halted[i]:
			p.stuck, halted[i], need = p.stuck+1, true, 0
		case row.State == backlog.StateInProgress || row.State == backlog.StateQueued:
			p.underway, need = p.underway+1, max(mean-now.Sub(row.Record.Session.Start), mean/10)
		}
		p.total, work, chain[i] = p.total+1, work+need, chain[i]+need
		p.left = max(p.left, chain[i])
	}
	if p.left = max(p.left, work/time.Duration(max(1, run.Parallel))); p.left > 0 {
		p.left += max(0, run.PausedUntil.Sub(now))
	}
	return p
}
