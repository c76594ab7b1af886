package queue

import (
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// Checks that fail for no fault of the work's are tried again after firstRetry, doubling up to slowestRetry.
const firstRetry, slowestRetry = 2 * time.Second, time.Minute

// Activity is what the queue must know of the rest of the run.
type Activity struct {
	Sessions int           // how many are running, perhaps the same tests
	Patience time.Duration // how long an outage of the checks is sat out
}

// interference is a time in which an outage or the sessions' own tests may fail the checks.
// A failure proves nothing then, so the queue blames no one and waits.
type interference struct {
	since   time.Time // zero once it is over
	last    time.Time // of the latest recheck that proved nothing or, once it is over, of its end
	retryAt time.Time
	tries   int
	outage  string // how the checks fail, if no session can be the cause
}

func (i interference) ongoing() bool { return !i.since.IsZero() }

// explains reports whether a check that began then may have failed for the same cause.
func (i interference) explains(start time.Time) bool { return start.Before(i.last) }

// SetActivity tells the queue what else is going on.
func (q *Queue) SetActivity(a Activity) {
	q.mail.Post(func() error {
		if a.Sessions == 0 && q.activity.Sessions > 0 {
			q.interference.retryAt = time.Time{}
		}
		for j := range q.jobs {
			j.withSessions = j.withSessions || a.Sessions > 0
		}
		q.activity = a
		return nil
	})
}

// postpone puts off the next recheck, after one that proved nothing.
func (q *Queue) postpone(r *store.Record, found conclusion, withSessions bool) {
	i, now := &q.interference, time.Now()
	pause := min(firstRetry<<min(i.tries, 16), slowestRetry)
	if withSessions && q.activity.Sessions == 0 {
		pause = 0 // they have ended since
	}
	i.last = now
	i.retryAt = now.Add(pause)
	i.tries++
	time.AfterFunc(pause, func() { q.mail.Post(func() error { return nil }) }) // only to wake the queue

	message := describeInterference(found)
	i.outage = ""
	if found.outcome == outage && !withSessions {
		i.outage = message + "; its output is in " + logPath(r, reaper.BaseLog)
	}
	if !i.ongoing() {
		i.since = now
		q.Events.Say(event.Warning, r.Task, message+"; no task is blamed, and no session starts until that is clear")
		q.Listener.ChecksUnreliable(true)
	}
}

func describeInterference(found conclusion) string {
	if found.outcome != outage {
		return found.work.String() + " while sessions were running, perhaps the same tests"
	}
	message := found.base.String() + " on a commit that has passed it, so the cause is outside the repository"
	if last := text.LastLines(found.base.Output, 1); len(last) > 0 {
		message += " (" + text.Head(text.Line(text.Redact(last[0])), 200) + ")"
	}
	return message
}

// endInterference notes that the checks can be believed again.
func (q *Queue) endInterference() {
	if q.interference.ongoing() {
		q.interference = interference{last: time.Now()}
		q.Listener.ChecksUnreliable(false)
	}
}

// haltAfterLongOutage returns a Halt once an outage has lasted for longer than the run can wait.
// One failure is no outage.
func (q *Queue) haltAfterLongOutage() error {
	i := q.interference
	if i.outage == "" || i.tries < 2 || time.Since(i.since) < q.activity.Patience {
		return nil
	}
	return reaper.Haltf("%s; fix that and run again: the finished work is kept", i.outage)
}
