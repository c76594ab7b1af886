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
func measure(s *status.Overview, now time.Time) progress {
	run := cmp.Or(s.Run, &status.Run{})
	mean := meanDuration(s.Tasks)
	chain := make([]time.Duration, len(s.Tasks)) // the time until each task is finished, given enough slots
	halted := make([]bool, len(s.Tasks))         // it cannot finish until a person acts
	var p progress
	var work, longestChain time.Duration
	for _, i := range s.Snapshot.Needs(wantedTasks(s, run)...) {
		row := &s.Tasks[i]
		for _, d := range s.Snapshot.Dependencies(i) {
			chain[i] = max(chain[i], chain[d])
			if halted[d] && row.State == backlog.StateWaiting {
				halted[i] = true
			}
		}
		var need time.Duration
		switch {
		case row.State == backlog.StateHeld:
			halted[i] = true
			continue
		case isFinished(row):
			if run.Active && lastChange(row).Before(run.Started) {
				continue
			}
			p.finished++
		case row.NeedsPerson() || halted[i]:
			p.stuck++
			halted[i] = true
		case row.State == backlog.StateInProgress || row.State == backlog.StateQueued:
			p.underway++
			need = max(mean-now.Sub(row.Record.Session.Start), mean/10)
		default:
			need = mean
		}
		p.total++
		work += need
		chain[i] += need
		longestChain = max(longestChain, chain[i])
	}
	p.left = max(longestChain, work/time.Duration(max(1, run.Parallel)))
	if p.left > 0 {
		p.left += max(0, run.PausedUntil.Sub(now))
	}
	return p
}

func isFinished(row *status.Row) bool {
	return row.State == backlog.StateDone || row.State == backlog.StateReview
}

// wantedTasks gives the positions of the tasks that the run was asked for, or of all.
func wantedTasks(s *status.Overview, run *status.Run) []int {
	if run.Active && len(run.Only) > 0 {
		wanted, _ := s.Snapshot.Find(run.Only...) // a task may have been deleted since; this is only an estimate
		return wanted
	}
	all := make([]int, len(s.Tasks))
	for i := range all {
		all[i] = i
	}
	return all
}

// meanDuration is how long a finished task took, with its checks, or 0 if there is none.
// Each earlier attempt is taken to have lasted as long as the last.
func meanDuration(tasks []status.Row) time.Duration {
	var total time.Duration
	samples := 0
	for i := range tasks {
		r := tasks[i].Record
		if r == nil || r.Session.End.IsZero() || !isFinished(&tasks[i]) {
			continue
		}
		took := r.Session.End.Sub(r.Session.Start)
		for _, check := range r.CheckRuns {
			took += check.End.Sub(check.Start)
		}
		total += took * time.Duration(max(1, r.Attempts))
		samples++
	}
	return total / time.Duration(max(1, samples))
}
