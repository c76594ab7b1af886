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
)

// The remote is asked for news after pollSoon, and half as long again each
// time that there is none: up to pollWaiting while a merge is near, else pollIdle.
const pollSoon, pollWaiting, pollIdle = time.Second, 15 * time.Second, time.Minute

// A run without --wait sits out an outage for longOutage, or shortOutage if the remote has not answered it once.
const shortOutage, longOutage = time.Minute, time.Hour

// remote is the loop's dealings with the remote, when base lives there.
type remote struct {
	publisher *integrate.Publisher // nil if base is local
	pulls     bool                 // it is pr mode

	next      time.Time
	pause     time.Duration
	hurried   bool // there is work for a pass, so it need not wait for next
	busy      bool
	surveyed  bool
	waiting   bool      // for the forge, so the run does not end
	failing   time.Time // since when every pass has failed
	lastError string
}

// open fetches base, so that the preflight sees it as it is.
func (r *remote) open(ctx context.Context, l *loop) (err error) {
	if l.p.RemoteURL == "" {
		return nil
	}
	if r.publisher, err = integrate.NewPublisher(ctx, l.p, l.Only, r.events(ctx, l)); err != nil {
		return workspace.Refuse("%w", err)
	}
	r.pulls = l.p.Config.Integration == config.ModePR
	if err := integrate.FetchBase(ctx, l.p); err != nil {
		c := l.p.Config
		known, readErr := l.p.Repo.Resolve(l.p.BaseRef())
		if readErr != nil {
			return readErr
		}
		if known == "" {
			return workspace.Refuse("cannot fetch %s from %s: %w; if it is not there yet, type: git push %s %s",
				c.BaseBranch, c.Remote, err, text.Quote(c.Remote), text.Quote(c.BaseBranch))
		}
		r.warn(l, err)
	}
	return integrate.FollowBase(ctx, l.p, l.Events)
}

// events passes on what the publisher says, and notifies when it gives a task to a person.
func (r *remote) events(ctx context.Context, l *loop) event.Sink {
	return func(e event.Event) {
		if l.Events(e); e.Kind == event.Stuck && e.Cause == string(store.Refused) {
			l.notify(ctx, notifyHuman, e.Task+": "+e.Message)
		}
	}
}

func (r *remote) due(now time.Time) bool {
	return r.publisher != nil && !r.busy && (r.hurried && r.failing.IsZero() || !now.Before(r.next))
}

// withholds reports whether a task must not start yet, because the remote may already have its work.
func (r *remote) withholds(record *store.Record) bool { return r.pulls && !r.surveyed && record == nil }

// hurry has work that is ready for review published at once.
func (r *remote) hurry(record *store.Record) {
	r.hurried = r.hurried || record.State == backlog.StateReview
}

// poll starts a pass of the publisher, if one is due.
func (r *remote) poll(ctx context.Context, l *loop) {
	if !r.due(time.Now()) || ctx.Err() != nil {
		return
	}
	quick := time.Now().Before(r.next)
	r.busy, r.hurried = true, false
	l.jobs.Go(func() {
		progress, err := r.publisher.Sync(ctx, quick)
		l.mail.Post(func() error {
			if r.busy = false; ctx.Err() != nil {
				return nil
			}
			base := l.base.Base
			if err := l.reload(ctx); err != nil {
				return err
			}
			r.passed(l, progress, err, quick || progress.Changed || base != l.base.Base)
			return nil
		})
	})
}

// passed sets the time of the next pass, and whether the run stays up for it.
func (r *remote) passed(l *loop, progress integrate.Progress, err error, news bool) {
	now, longest := time.Now(), pollIdle
	r.surveyed, r.hurried = r.surveyed || progress.Surveyed, r.hurried || progress.Changed
	if r.waiting = r.pulls && (progress.Waiting || err != nil && r.owed(l)); r.waiting || !r.pulls {
		longest = pollWaiting
	}
	if r.pause = min(max(r.pause*3/2, pollSoon), longest); !r.pulls {
		r.pause = longest
	} else if news {
		r.pause = pollSoon
	}
	r.next = now.Add(r.pause)
	if limited, ok := errors.AsType[*forge.TemporaryError](err); ok && limited.RetryAt.After(r.next) {
		r.next = limited.RetryAt
	}
	if err == nil || progress.Changed {
		r.failing = time.Time{}
	} else if r.failing.IsZero() {
		r.failing = now
	}
	outage := shortOutage
	if r.surveyed {
		outage = longOutage
	}
	switch _, halt := errors.AsType[integrate.Halt](err); {
	case halt:
		r.publisher = nil
		l.haltRun(text.Redact(err.Error()))
	case err != nil && r.pulls && !progress.Changed && (l.ReapOnly || !l.Wait && now.Sub(r.failing) > outage):
		l.haltRun(text.Redact(err.Error()) + "; nothing is lost, and the next run carries on")
	default:
		r.warn(l, err)
	}
}

// owed reports whether the run has business with the remote that it cannot end without.
func (r *remote) owed(l *loop) bool {
	for _, record := range l.records {
		if l.p.Own(record) != nil && record.State == backlog.StateReview && (l.p.Config.PRAutoMerge || !record.Published()) {
			return true
		}
	}
	return !r.surveyed
}

// warn says once that the remote fails. Nothing is lost: the next pass tries again.
func (r *remote) warn(l *loop, err error) {
	if err == nil {
		r.lastError = ""
	} else if err.Error() != r.lastError {
		r.lastError = err.Error()
		l.Events.Say(event.Warning, "", text.Redact(r.lastError))
	}
}
