package live

import (
	"cmp"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/internal/status"
)

// The sections of the list, from the top.
const (
	running = iota
	queued
	needsYou
	inReview
	upNext
	held
	done
	sectionCount
)

type section struct{ kind, first, size int }

// board is a status, arranged for drawing.
type board struct {
	status   *status.Overview
	rows     []*status.Row // as they are listed
	sections []section     // those that have rows
	sessions map[string]status.LiveSession
	queue    map[string]status.Queued
	progress
}

func (b *board) active() bool { return b.status.Run != nil && b.status.Run.Active }

func newBoard(s *status.Overview, now time.Time) *board {
	b := &board{status: s, sessions: map[string]status.LiveSession{}, queue: map[string]status.Queued{}}
	var groups [sectionCount][]int
	for _, live := range s.Sessions {
		b.sessions[live.Task] = live
	}
	for _, q := range s.Queue {
		if i, _ := s.Snapshot.Index(q.Task); !s.Tasks[i].NeedsPerson() {
			b.queue[q.Task], groups[queued] = q, append(groups[queued], i)
		}
	}
	var waiting []int
	for i, row := range s.Tasks {
		switch {
		case row.NeedsPerson():
			groups[needsYou] = append(groups[needsYou], i)
		case row.State == backlog.StateInProgress:
			groups[running] = append(groups[running], i)
		case row.State == backlog.StateReview:
			groups[inReview] = append(groups[inReview], i)
		case row.State == backlog.StateTodo:
			groups[upNext] = append(groups[upNext], i)
		case row.State == backlog.StateWaiting:
			waiting = append(waiting, i)
		case row.State == backlog.StateHeld:
			groups[held] = append(groups[held], i)
		case row.State == backlog.StateDone:
			groups[done] = append(groups[done], i)
		}
	}
	s.Snapshot.Order(groups[upNext])
	groups[upNext] = append(groups[upNext], waiting...)
	slices.SortStableFunc(groups[done], func(i, j int) int { return changed(&s.Tasks[j]).Compare(changed(&s.Tasks[i])) })
	for kind, group := range groups {
		if len(group) > 0 {
			b.sections = append(b.sections, section{kind, len(b.rows), len(group)})
		}
		for _, i := range group {
			b.rows = append(b.rows, &s.Tasks[i])
		}
	}
	b.progress = measure(s, now)
	return b
}

func changed(row *status.Row) time.Time {
	if row.Record == nil {
		return time.Time{}
	}
	return row.Record.Time
}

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
