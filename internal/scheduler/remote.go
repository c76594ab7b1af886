package scheduler

import (
	"context"
	"errors"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// The remote is asked for news after pollSoon, and half as long again each
// time that there is none: up to pollWaiting while a merge is near, else pollIdle.
const pollSoon, pollWaiting, pollIdle = time.Second, 15 * time.Second, time.Minute

// A run without --wait sits out an outage for longOutage, or shortOutage if the remote has not answered it once.
const shortOutage, longOutage = time.Minute, time.Hour

// remote is when and how the loop syncs with the remote, if base lives there.
type remote struct {
	polled bool // base lives there, and no sync has halted the run
	pulls  bool // work is delivered as pull requests

	next      time.Time
	pause     time.Duration
	hurried   bool // there is work for a sync, so it need not wait for next
	busy      bool
	surveyed  bool      // every task that has work on the remote has a record
	waiting   bool      // for the forge, so the run does not end
	failing   time.Time // since when every sync has failed
	lastError string
}

func (r *remote) due(now time.Time) bool {
	if !r.polled || r.busy {
		return false
	}
	return r.hurried && r.failing.IsZero() || !now.Before(r.next)
}

// withholds reports whether a task must not start yet, because the remote may already have its work.
func (r *remote) withholds(record *store.Record) bool { return r.pulls && !r.surveyed && record == nil }

// hurry has work that is ready for review published at once.
func (r *remote) hurry(record *store.Record) {
	r.hurried = r.hurried || record.State == backlog.StateReview
}

// scheduleNext sets the time of the next sync, after one that brought news or none.
func (r *remote) scheduleNext(now time.Time, news bool, err error) {
	switch {
	case !r.pulls:
		r.pause = pollWaiting
	case news:
		r.pause = pollSoon
	case r.waiting:
		r.pause = min(max(r.pause*3/2, pollSoon), pollWaiting)
	default:
		r.pause = min(max(r.pause*3/2, pollSoon), pollIdle)
	}
	r.next = now.Add(r.pause)
	if limited, ok := errors.AsType[*forge.TemporaryError](err); ok && limited.RetryAt.After(r.next) {
		r.next = limited.RetryAt
	}
}

// outOfPatience reports whether the remote has been down for longer than a run waits.
func (r *remote) outOfPatience(now time.Time) bool {
	if r.surveyed {
		return now.Sub(r.failing) > longOutage
	}
	return now.Sub(r.failing) > shortOutage
}

// openRemote fetches base, so that the preflight sees it as it is.
func (l *loop) openRemote(ctx context.Context) error {
	if l.p.RemoteURL == "" {
		return nil
	}
	l.remote.polled = true
	l.remote.pulls = l.p.Config.Integration == config.ModePR
	if fetchErr := integrate.FetchBase(ctx, l.p); fetchErr != nil {
		known, err := l.p.Repo.Resolve(l.p.BaseRef())
		if err != nil {
			return err
		}
		if known == "" {
			c := l.p.Config
			return workspace.Refuse("cannot fetch %s from %s: %w; if it is not there yet, type: git push %s %s",
				c.BaseBranch, c.Remote, fetchErr, text.Quote(c.Remote), text.Quote(c.BaseBranch))
		}
		l.warnOfRemote(fetchErr)
	}
	return integrate.FollowBase(ctx, l.p, l.Events)
}

// notifyingEvents passes on what a sync says, and notifies when it gives a task to a person.
func (l *loop) notifyingEvents(ctx context.Context) event.Sink {
	return func(e event.Event) {
		l.Events(e)
		if e.Kind == event.Stuck && e.Cause == string(store.Refused) {
			l.notify(ctx, notifyHuman, e.Task+": "+e.Message)
		}
	}
}

// pollRemote starts a sync, if one is due.
func (l *loop) pollRemote(ctx context.Context) {
	r := &l.remote
	if !r.due(time.Now()) || ctx.Err() != nil {
		return
	}
	early := time.Now().Before(r.next)
	r.busy, r.hurried = true, false
	l.jobs.Go(func() {
		progress, failure := l.strategy.Sync(ctx, early)
		l.mail.Post(func() error {
			r.busy = false
			if ctx.Err() != nil {
				return nil
			}
			before := l.base.Base
			if err := l.reload(ctx); err != nil {
				return err
			}
			l.synced(progress, failure, early || progress.Changed || before != l.base.Base)
			return nil
		})
	})
}

// synced sets the time of the next sync, and whether the run stays up for it.
func (l *loop) synced(progress integrate.Progress, err error, news bool) {
	r, now := &l.remote, time.Now()
	r.surveyed = r.surveyed || progress.Surveyed
	r.hurried = r.hurried || progress.Changed
	mustTryAgain := err != nil && l.owesRemote()
	r.waiting = r.pulls && (progress.Waiting || mustTryAgain)
	r.scheduleNext(now, news, err)

	stuck := err != nil && !progress.Changed
	if !stuck {
		r.failing = time.Time{}
	} else if r.failing.IsZero() {
		r.failing = now
	}
	givesUp := l.ReapOnly || !l.Wait && r.outOfPatience(now)
	_, halts := errors.AsType[reaper.Halt](err)
	switch {
	case halts:
		r.polled = false
		l.halt(text.Redact(err.Error()))
	case r.pulls && stuck && givesUp:
		l.halt(text.Redact(err.Error()) + "; nothing is lost, and the next run carries on")
	default:
		l.warnOfRemote(err)
	}
}

// owesRemote reports whether the run has business with the remote that it cannot end without.
func (l *loop) owesRemote() bool {
	for _, r := range l.records {
		inReview := l.p.Own(r) != nil && r.State == backlog.StateReview
		if inReview && (l.p.Config.PRAutoMerge || !r.Published()) {
			return true
		}
	}
	return !l.remote.surveyed
}

// warnOfRemote says once that the remote fails. Nothing is lost: the next sync tries again.
func (l *loop) warnOfRemote(err error) {
	if err == nil {
		l.remote.lastError = ""
	} else if err.Error() != l.remote.lastError { // only so as not to repeat itself
		l.remote.lastError = err.Error()
		l.warn(text.Redact(l.remote.lastError))
	}
}
