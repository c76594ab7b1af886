package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/reaper"
)

const (
	// breakerTasks is how many tasks in a row may fail before their first tool call, before the agent is taken to be broken.
	breakerTasks = 3
	// A limit with no stated reset pauses for firstPause, doubling up to longestPause.
	firstPause, longestPause = 5 * time.Second, 30 * time.Minute
)

// listener carries the queue's news to the loop's goroutine.
type listener struct {
	*loop
	ctx context.Context
}

func (l listener) Moved(from, to string) {
	l.mail.Post(func() (err error) {
		if l.seenTip == from {
			l.seenTip = to
		}
		if l.base.Base == from {
			l.base.Base = to
			l.base.Backlog, err = l.p.Tasks.At(to)
		}
		return err
	})
}

func (l listener) Left(r *store.Record, f *reaper.Finding) {
	l.mail.Post(func() error {
		if delete(l.queued, r.Task); f != nil {
			if err := l.judge(l.ctx, r, f); err != nil {
				return err
			}
			_, err := l.catchUp(l.ctx) // the queue may have seen a newer base, and the repair must start from its text
			return err
		}
		if _, err := l.look(l.ctx); err != nil {
			return err
		}
		l.remote.hurry(r)
		return l.refresh(r.Task)
	})
}

func (l listener) InDoubt(doubt bool) {
	l.mail.Post(func() error {
		l.inDoubt = doubt
		return nil
	})
}

// ended reports a session's end, and notes that the agent works if it did.
func (l *loop) ended(r *store.Record) error {
	s := r.Session
	message := "session ended after " + s.End.Sub(s.Start).Round(time.Second).String()
	if tokens := s.TokensIn + s.TokensOut; s.CostUSD > 0 || tokens > 0 {
		message += ", " + text.Spend(s.CostUSD, s.Estimate, status.Unpriced(s.CostUSD, tokens))
	}
	l.Events.Emit(event.Event{Kind: event.Finished, Task: r.Task, Message: message, Cause: string(r.Cause), CostUSD: s.CostUSD})
	worked := r.Cause == store.Complete || r.Cause == store.GaveUp || r.Cause == store.Question
	if !worked || len(l.run.Suspects) == 0 && (l.run.Pauses == 0 || l.paused(time.Now())) {
		return nil
	}
	if l.run.Suspects = nil; !l.paused(time.Now()) {
		l.run.Pauses = 0
	}
	return l.saveRun()
}

// judge records the consequence of a finding, for the task and for the run.
func (l *loop) judge(ctx context.Context, known *store.Record, f *reaper.Finding) error {
	r := *known
	effect := reaper.Judge(&r, *f, l.p.Config)
	if f.RedBase {
		if l.redAt = f.Against; l.p.Config.Integration != config.ModeAutoMerge {
			l.redAt = l.base.Base // the work may stand on other work in review
		}
	}
	if effect == reaper.Pause { // first, so that no kill can leave the task ready and the pause unknown
		if err := l.pause(r.Session.Start, r.Session.ResetAt, r.Reason); err != nil {
			return err
		}
		crash.Point("pause-recorded")
	}
	if f.Cause == store.Refused && known.Squash { // otherwise it is first tried as one commit
		l.refusedAt[r.Task] = f.Against
	}
	if f.Cause == store.InTheWay { // the pause counts from the end of a try, or slow tries would never let the run rest
		l.retriedAt = time.Now()
	}
	if known.Kind == store.Verdict && r.State == backlog.StateQueued && r.Reason == known.Reason {
		l.parked[r.Task] = r.ID // it still waits, for the same reason
		return nil
	}
	if err := l.p.Append(&r, store.Verdict); errors.Is(err, store.ErrStale) {
		l.again()
		return l.refresh(r.Task)
	} else if err != nil {
		return err
	}
	crash.Point("verdict-recorded")
	l.records[r.Task] = &r
	e := event.Event{Kind: event.Stuck, Task: r.Task, Cause: string(r.Cause), Message: string(r.State) + ": " + text.Head(r.Reason, 600)}
	switch r.State {
	case backlog.StateTodo:
		e.Kind, e.Message = event.Retrying, text.Head(r.Reason, 600)+"; "+nextStep(&r, l.p.Config.MaxRepairs)
	case backlog.StateQueued:
		e.Kind, l.parked[r.Task] = event.Waiting, r.ID
	case backlog.StateHeld:
		e.Kind = event.Waiting
	case backlog.StateNeedsHuman:
		l.notify(ctx, notifyHuman, r.Task+": "+r.Reason)
	}
	l.Events.Emit(e)
	if effect == reaper.Halt {
		l.haltRun(map[store.Cause]string{
			store.NoLogin: "the agent is not logged in: ", store.NoCredit: "the agent's account has no credit: ", store.CannotStart: "a session cannot start: ",
		}[f.Cause] + r.Reason)
	}
	if f.Cause == store.NoResult && r.Session.Early {
		return l.suspect(&r)
	}
	return nil
}

func nextStep(r *store.Record, maxRepairs int) string {
	switch r.Cause {
	case store.ChecksFailed, store.NoDiff, store.NoResult, store.Markers, store.TextChanged, store.VerifierRejected,
		store.LeftOut, store.TooLarge:
		return fmt.Sprintf("repair %d of %d is next", max(r.Used.Repairs, r.Used.RedRepairs), maxRepairs)
	case store.Conflict:
		return "a session will resolve it"
	case store.Deadline, store.Stalled:
		return "its work is kept, and it starts afresh"
	}
	return "it will carry on from its work, and no attempt is used"
}

// pause holds all starts until the limit lifts that a session met.
func (l *loop) pause(start, resetAt time.Time, reason string) error {
	now, until := time.Now(), resetAt.Add(time.Second)
	if !resetAt.After(now) {
		if start.Before(l.run.PausedUntil) {
			return nil // it met the limit that the last pause was for
		}
		until = now.Add(min(firstPause<<min(l.run.Pauses, 16), longestPause))
	}
	if !until.After(l.run.PausedUntil) {
		return nil
	}
	l.run.PausedUntil, l.run.PauseReason = until.UTC(), text.Head(reason, 300)
	l.run.Pauses++
	l.announcePause()
	return l.saveRun()
}

func (l *loop) announcePause() {
	if until := l.run.PausedUntil; l.paused(time.Now()) {
		l.Events.Emit(event.Event{Kind: event.Paused, Until: until, Message: fmt.Sprintf("paused by a usage limit until %s (%s): %s",
			until.Local().Format("Mon 15:04:05"), time.Until(until).Round(time.Second), l.run.PauseReason)})
	}
}

// suspect notes a task whose agent failed at once. Several in a row are not the tasks' fault.
func (l *loop) suspect(r *store.Record) error {
	if !slices.Contains(l.run.Suspects, r.Task) {
		l.run.Suspects = append(l.run.Suspects, r.Task)
	}
	if len(l.run.Suspects) >= breakerTasks {
		l.haltRun(fmt.Sprintf("the agent failed at once on %d tasks in a row, so the fault is not theirs. Its last words: %s", breakerTasks, r.Reason))
		for _, task := range l.run.Suspects {
			if known := l.records[task]; known != nil && known.Used.Early > 0 && known.Kind == store.Verdict && l.flights[task] == nil {
				acquitted := *known
				reaper.RefundAttempts(&acquitted, known.Reason)
				if err := l.p.Append(&acquitted, store.Verdict); err != nil && !errors.Is(err, store.ErrStale) {
					return err
				}
				if err := l.refresh(task); err != nil {
					return err
				}
			}
		}
	}
	return l.saveRun()
}
