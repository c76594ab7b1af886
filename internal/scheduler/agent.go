package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// This file is about faults of the agent or of its account, which concern every task.

const (
	// suspectTasks is on how many tasks in a row an agent may fail at once, before it is taken to be broken.
	suspectTasks = 3
	// A limit with no stated reset pauses for firstPause, doubling up to longestPause.
	firstPause, longestPause = 5 * time.Second, 30 * time.Minute
)

func (l *loop) paused(now time.Time) bool { return now.Before(l.run.PausedUntil) }

// waitOutPause reports whether the run is paused. If so it stays up, unless its time ends before the pause does.
func (l *loop) waitOutPause() bool {
	if !l.paused(time.Now()) {
		return false
	}
	l.shutdown.limit = l.overtime(l.run.PausedUntil)
	l.waking = true
	return true
}

// pause holds all starts until the limit lifts that a session met.
func (l *loop) pause(sessionStart, resetAt time.Time, reason string) error {
	until := pauseEnd(l.run, sessionStart, resetAt, time.Now())
	if !until.After(l.run.PausedUntil) {
		return nil
	}
	l.run.PausedUntil = until.UTC()
	l.run.PauseReason = text.Head(reason, 300)
	l.run.Pauses++
	l.announcePause()
	return l.saveRun()
}

// pauseEnd is when to start again after a session met a limit. resetAt is when the agent said that it lifts.
func pauseEnd(run *store.Run, sessionStart, resetAt, now time.Time) time.Time {
	switch {
	case resetAt.After(now):
		return resetAt.Add(time.Second)
	case sessionStart.Before(run.PausedUntil): // it met the limit that the last pause was for
		return run.PausedUntil
	}
	return now.Add(min(firstPause<<min(run.Pauses, 16), longestPause))
}

func (l *loop) announcePause() {
	if !l.paused(time.Now()) {
		return
	}
	until := l.run.PausedUntil
	message := fmt.Sprintf("paused by a usage limit until %s (%s): %s",
		until.Local().Format("Mon 15:04:05"), time.Until(until).Round(time.Second), l.run.PauseReason)
	l.Events.Emit(event.Event{Kind: event.Paused, Until: until, Message: message})
}

// noteIfAgentWorks forgets the agent's earlier faults, if this session reached a result.
func (l *loop) noteIfAgentWorks(r *store.Record) error {
	worked := r.Cause.Finished() || r.Cause == store.GaveUp || r.Cause == store.Question
	pausesAreOver := l.run.Pauses > 0 && !l.paused(time.Now())
	if !worked || len(l.run.Suspects) == 0 && !pausesAreOver {
		return nil
	}
	l.run.Suspects = nil
	if pausesAreOver {
		l.run.Pauses = 0
	}
	return l.saveRun()
}

// suspectAgent notes a task whose agent failed at once. Several in a row are not the tasks' fault.
func (l *loop) suspectAgent(r *store.Record) error {
	if !slices.Contains(l.run.Suspects, r.Task) {
		l.run.Suspects = append(l.run.Suspects, r.Task)
	}
	if len(l.run.Suspects) < suspectTasks {
		return l.saveRun()
	}
	l.halt(fmt.Sprintf("the agent failed at once on %d tasks in a row, so the fault is not theirs. Its last words: %s",
		suspectTasks, r.Reason))
	for _, task := range l.run.Suspects {
		if err := l.refund(task); err != nil {
			return err
		}
	}
	return l.saveRun()
}

// refund gives a task back the attempts in which its agent failed at once.
func (l *loop) refund(task string) error {
	known := l.records[task]
	if known == nil || l.attempts.has(task) {
		return nil
	}
	if known.Kind != store.Verdict || known.Used.Early == 0 {
		return nil
	}
	r := *known
	reaper.RefundAttempts(&r, known.Reason)
	if err := l.p.Append(&r, store.Verdict); err != nil && !errors.Is(err, store.ErrStale) {
		return err
	}
	return l.refresh(task)
}
