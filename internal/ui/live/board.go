package live

import (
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
