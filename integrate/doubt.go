package integrate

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

// doubt is a time in which a failed check proves nothing, so the queue blames no one and waits.
type doubt struct {
	since   time.Time // zero once it is over
	last    time.Time // of the latest retrial that proved nothing
	retryAt time.Time
	tries   int
	outage  string // how the checks fail, if no session can be the cause
}

func (d doubt) lasts() bool { return !d.since.IsZero() }

// explains reports whether a check that began then may have failed for the same cause.
func (d doubt) explains(start time.Time) bool { return start.Before(d.last) }

// SetActivity tells the queue what else is going on.
func (q *Queue) SetActivity(a Activity) {
	q.mail.Post(func() error {
		if a.Sessions == 0 && q.activity.Sessions > 0 {
			q.doubt.retryAt = time.Time{}
		}
		for j := range q.jobs {
			j.withSessions = j.withSessions || a.Sessions > 0
		}
		q.activity = a
		return nil
	})
}

// postpone puts off a retrial that proved nothing.
func (q *Queue) postpone(r *store.Record, found ruling, withSessions bool) {
	d, now := &q.doubt, time.Now()
	pause := min(firstRetry<<min(d.tries, 16), slowestRetry)
	if withSessions && q.activity.Sessions == 0 {
		pause = 0 // they have ended since
	}
	d.last, d.retryAt, d.outage = now, now.Add(pause), ""
	d.tries++
	time.AfterFunc(pause, func() { q.mail.Post(func() error { return nil }) })

	message := found.work.String() + " while sessions were running, perhaps the same tests"
	if found.outcome == outage {
		message = found.base.String() + " on a commit that has passed it, so the cause is outside the repository"
		if last := text.LastLines(found.base.Output, 1); len(last) > 0 {
			message += " (" + text.Head(text.Line(text.Redact(last[0])), 200) + ")"
		}
		if !withSessions {
			d.outage = message + "; its output is in " + logPath(r, reaper.BaseLog)
		}
	}
	if !d.lasts() {
		d.since = now
		q.events.Say(event.Warning, r.Task, message+"; no task is blamed, and no session starts until that is clear")
		q.listener.InDoubt(true)
	}
}

// endDoubt notes that the checks can be believed again.
func (q *Queue) endDoubt() {
	if q.doubt.lasts() {
		q.doubt = doubt{last: q.doubt.last}
		q.listener.InDoubt(false)
	}
}

// giveUp returns a Halt once an outage has lasted for longer than the run can wait. One failure is no outage.
func (q *Queue) giveUp() error {
	d := q.doubt
	if d.outage == "" || d.tries < 2 || time.Since(d.since) < q.activity.Patience {
		return nil
	}
	return reaper.Haltf("%s; fix that and run again: the finished work is kept", d.outage)
}
