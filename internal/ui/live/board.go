package live

import (
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/internal/status"
)

// sectionKind says which tasks a section of the list holds.
type sectionKind int

// The sections of the list, from the top.
const (
	running sectionKind = iota
	queued
	needsYou
	inReview
	upNext
	held
	done
	sectionCount
)

// section is a stretch of a board's rows.
type section struct {
	kind        sectionKind
	first, size int
}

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
	b := &board{
		status:   s,
		sessions: map[string]status.LiveSession{},
		queue:    map[string]status.Queued{},
		progress: measure(s, now),
	}
	for _, live := range s.Sessions {
		b.sessions[live.Task] = live
	}
	for _, q := range s.Queue {
		b.queue[q.Task] = q
	}
	for kind, group := range groupTasks(s) {
		if len(group) > 0 {
			b.sections = append(b.sections, section{kind: sectionKind(kind), first: len(b.rows), size: len(group)})
		}
		for _, i := range group {
			b.rows = append(b.rows, &s.Tasks[i])
		}
	}
	return b
}

// groupTasks gives the tasks of each section, as positions, in the order in which they are listed.
func groupTasks(s *status.Overview) (groups [sectionCount][]int) {
	for _, q := range s.Queue {
		i, _ := s.Snapshot.Index(q.Task) // the queue holds only tasks of the snapshot
		if !s.Tasks[i].NeedsPerson() {
			groups[queued] = append(groups[queued], i)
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
	newestFirst := func(i, j int) int { return lastChange(&s.Tasks[j]).Compare(lastChange(&s.Tasks[i])) }
	slices.SortStableFunc(groups[done], newestFirst)
	return groups
}

func lastChange(row *status.Row) time.Time {
	if row.Record == nil {
		return time.Time{}
	}
	return row.Record.Time
}
