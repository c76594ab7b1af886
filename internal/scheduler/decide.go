package scheduler

import (
	"context"
	"errors"
	"fmt"
	"math"
	"syscall"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/reaper/verifier"
	"autobuild/session/runner"
)

// decide acts on the facts, and reports whether the run is over.
func (l *loop) decide(ctx, background context.Context) (over bool, err error) {
	if l.signal == syscall.SIGHUP {
		return true, nil
	}
	l.unsettled = false
	if l.run.Barred != "" && !l.ReapOnly {
		l.haltRun(l.run.Barred)
	}
	if err := l.collect(ctx); err != nil {
		return false, err
	}
	b := l.board()
	l.limit, l.waking = "", false
	if err := l.verify(ctx, background, b); err != nil {
		return false, err
	}
	l.submit(ctx, b, false)
	if err := l.launch(ctx, b); err != nil {
		return false, err
	}
	l.reportActivity()
	waiting, mayWait := l.Sessions.(recaller)
	recall := mayWait && (l.halt != "" || l.signal != 0 || l.paused(time.Now()) || l.overtime(time.Now()) != "")
	for task := range l.flights {
		if l.stopping || l.unwanted(task) {
			l.Sessions.Stop(task)
		} else if recall {
			waiting.Recall(task)
		}
	}
	l.remote.poll(background, l)
	if len(l.flights)+len(l.inquiries)+len(l.queued) > 0 || l.remote.busy || l.unsettled {
		l.idle = false
		return false, nil
	}
	return l.atRest(ctx, b)
}

// atRest decides whether to end, now that nothing is running.
func (l *loop) atRest(ctx context.Context, b *board) (over bool, err error) {
	if l.signal != 0 {
		return true, nil
	}
	if !l.idle { // a last look, so that what a person did a moment ago counts
		l.idle = true
		if err := l.reload(ctx); err != nil {
			return false, err
		}
		l.submit(ctx, l.board(), true)
		l.mail.Post(func() error { return nil })
		return false, nil
	}
	if l.halt == "" && b.parkedOnRed > 0 && len(b.ready) == 0 && !l.Wait && !l.ReapOnly {
		l.haltRun(l.redBase())
	}
	if len(b.refused) > 0 && !l.Wait || len(b.refused) >= refusedTries {
		l.haltRun(l.refusedPushes(b))
	}
	now := time.Now()
	switch {
	case l.ReapOnly || l.halt != "":
		return true, nil
	case l.waking && l.limit == "":
		return false, nil
	case l.limit != "" || l.overtime(now) != "":
		return true, nil
	}
	return !l.Wait && !l.remote.waiting, nil
}

// again has the loop decide once more before it may end.
func (l *loop) again() {
	l.unsettled = true
	l.mail.Post(func() error { return nil })
}

func (l *loop) redBase() string {
	return l.p.Config.BaseBranch + " fails the checks by itself, and no task could fix that; fix it and run again: the finished work is kept"
}

func (l *loop) refusedPushes(b *board) string {
	var tasks []string
	for _, r := range b.refused {
		tasks = append(tasks, r.Task)
	}
	return fmt.Sprintf("cannot push %s with %s: %s; the finished work is kept",
		l.p.Config.BaseBranch, text.List(tasks), b.refused[0].Reason)
}

// reportActivity tells the queue how many sessions run, and how long it may wait for checks that are down.
func (l *loop) reportActivity() {
	now := integrate.Activity{Sessions: len(l.flights), Patience: longOutage}
	switch {
	case l.ReapOnly || l.signal != 0 || l.halt != "" || l.overtime(time.Now()) != "":
		now.Patience = 0
	case l.Wait:
		now.Patience = math.MaxInt64
	}
	if now != l.activity {
		l.activity = now
		l.queue.SetActivity(now)
	}
}

// unwanted reports whether a task's running session should be stopped.
func (l *loop) unwanted(task string) bool {
	r, t := l.records[task], l.base.Task(task)
	if r != nil && r.Kind == store.Started && l.p.Own(r) == nil {
		return false // it is another base's
	}
	return t == nil || t.Status == backlog.Done || t.Status.Held() || l.leaks[task] != "" || r != nil && r.Kind == store.Started && r.Hold
}

// collect adopts the sessions that are running, and judges those that ended without finished work.
func (l *loop) collect(ctx context.Context) error {
	var pending []*store.Record
	for task, r := range l.records {
		if (r.Kind == store.Started || r.Kind == store.Exited) && l.p.Own(r) != nil && l.flights[task] == nil && !l.queued[task] {
			pending = append(pending, r)
		}
	}
	for _, r := range pending {
		f := &reaper.Finding{Brief: store.Brief{Cause: r.Cause, Reason: r.Reason}, Unwatched: l.stopping || r.Session.Start.Before(l.began)}
		switch {
		case r.Kind == store.Started && l.ReapOnly:
			continue
		case r.Kind == store.Started:
			l.Events.Say(event.Adopted, r.Task, "adopted its running session")
			l.fly(ctx, r.Task, &flight{capUSD: r.Session.CapUSD}, func() error { return l.Sessions.Adopt(ctx, r.Task) })
			continue
		case l.leaks[r.Task] != "":
			f = reaper.Find(store.Leak, l.leaks[r.Task])
			delete(l.leaks, r.Task)
		case r.Cause == store.Complete && r.Hold:
			f.Cause = store.Withdrawn
		case r.Cause == store.Complete:
			continue
		}
		if err := l.judge(ctx, r, f); err != nil {
			return err
		}
	}
	return nil
}

// fly runs an attempt in the background, and reads what came of it.
func (l *loop) fly(ctx context.Context, task string, f *flight, run func() error) {
	l.flights[task], l.startedSessions = f, true
	go func() {
		failure := run()
		l.mail.Post(func() error {
			delete(l.flights, task)
			if failure != nil {
				l.haltRun(failure.Error())
			}
			if err := l.refresh(task); err != nil {
				return err
			}
			r := l.records[task]
			if r != nil && r.Kind == store.Started && failure != nil {
				return failure // its work could not be saved
			} else if r != nil && r.Kind == store.Exited && l.p.Own(r) != nil {
				if err := l.ended(r); err != nil {
					return err
				}
			}
			crash.Point("session-collected")
			_, err := l.catchUp(ctx) // before the work is judged, in case the session moved base
			return err
		})
	}()
}

// submit hands finished work to the queue. Work that had to wait is tried again when its cause may be gone, or at last.
func (l *loop) submit(ctx context.Context, b *board, last bool) {
	const retryEvery = 3 * time.Second
	if l.queueEnded || l.stopping {
		return
	}
	retry := len(l.parked) > 0 && (last || time.Since(l.retriedAt) > retryEvery && !l.retrying())
	if retry {
		l.retriedAt = time.Now()
	}
	for _, r := range b.finished {
		switch {
		case l.queued[r.Task] || verifier.Needed(l.p, r):
			continue
		case l.parked[r.Task] != r.ID:
		case r.Cause == store.RedBase:
			if l.redAt == l.base.Base {
				continue
			}
		case r.Cause == store.Refused:
			if l.refusedAt[r.Task] == l.base.Base {
				continue
			}
		case !retry || len(r.Files) == 0 && last || integrate.StillInTheWay(ctx, l.p, r.Files):
			continue
		}
		delete(l.parked, r.Task)
		l.queued[r.Task] = true
		l.queue.Submit(r)
	}
}

// retrying reports whether work that had to wait is being tried again. Tries that took turns
// would never let the run rest.
func (l *loop) retrying() bool {
	for task := range l.queued {
		if r := l.records[task]; r != nil && r.Cause == store.InTheWay {
			return true
		}
	}
	return false
}

// launch starts what the scheduler picks.
func (l *loop) launch(ctx context.Context, b *board) error {
	now := time.Now()
	if l.limit != "" || l.ReapOnly || l.halt != "" || l.signal != 0 || len(b.ready) == 0 {
		return nil
	}
	if l.inDoubt || len(b.refused) >= refusedTries {
		return nil
	}
	if l.paused(now) {
		l.limit, l.waking = l.overtime(l.run.PausedUntil), true
		return nil
	}
	if l.limit = l.overtime(now); l.limit != "" {
		return nil
	}
	if b.red && b.parkedOnRed >= redBaseTries {
		l.haltRun(l.redBase())
		return nil
	}
	var starts []start
	starts, l.limit = b.schedule()
	for _, s := range starts {
		if err := l.p.Pool.CheckDisk(); err != nil {
			l.haltRun(err.Error())
			return nil
		}
		if err := l.start(ctx, s, b.red); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) start(ctx context.Context, s start, red bool) (err error) {
	t := l.base.Tasks[s.task]
	spec := runner.Spec{Repo: l.p.Repo.Location, Config: l.p.Config, Task: t, Backlog: l.base.Base, Run: l.run.ID, CapUSD: s.capUSD, RedBase: red, Prompt: l.prompt}
	r := &store.Record{Task: t.ID}
	if known := l.records[t.ID]; known != nil {
		*r = *known
	}
	spec.After = r.ID
	spec.Onto, err = integrate.Onto(ctx, l.p, l.base, t.ID)
	if f, ok := errors.AsType[*reaper.Finding](err); ok {
		r.Base, r.Hash = l.p.Config.BaseBranch, t.Hash
		l.again()
		return l.judge(ctx, r, f)
	} else if err != nil {
		return err
	}
	for _, d := range l.base.Dependencies(s.task) {
		dependency := runner.Dependency{ID: l.base.Tasks[d].ID, Title: l.base.Tasks[d].Title}
		if r := l.records[dependency.ID]; r != nil {
			dependency.Summary = r.Summary
		}
		spec.Builds = append(spec.Builds, dependency)
	}
	l.fly(ctx, t.ID, &flight{after: r.ID, ours: true, capUSD: s.capUSD}, func() error { return l.Sessions.Run(ctx, spec) })
	message := "started: " + text.Head(t.Title, 200)
	if l.p.Own(r) != nil && r.Of(t) && r.Attempts > 0 {
		message = fmt.Sprintf("started attempt %d: %s", r.Attempts+1, text.Head(t.Title, 200))
	}
	l.Events.Say(event.Started, t.ID, message)
	return nil
}

func (l *loop) paused(now time.Time) bool { return now.Before(l.run.PausedUntil) }

// overtime names the time limit that has passed by then, or is "".
func (l *loop) overtime(then time.Time) string {
	if budget := l.p.Config.RunBudgetSeconds; budget > 0 && !then.Before(l.run.Start.Add(time.Duration(budget)*time.Second)) {
		return fmt.Sprintf("the run_budget_seconds of %d leave no time for more", budget)
	}
	if !l.run.Until.IsZero() && !then.Before(l.run.Until) {
		return "nothing starts after " + l.run.Until.Local().Format("15:04") + " (--until)"
	}
	return ""
}
