package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/session/prompt"
	"autobuild/session/runner"
)

// attempts are the sessions that work on tasks.
type attempts struct {
	place   Sessions
	prompt  prompt.Prompt
	running map[string]attempt // by task
	any     bool               // there has been one since this supervisor began
}

// attempt is a running session.
type attempt struct {
	ours   bool   // this supervisor started it, and did not adopt it
	after  string // if so, the record that it started from, or "" if the task had none
	capUSD float64
}

func (a *attempts) has(task string) bool {
	_, found := a.running[task]
	return found
}

func (a *attempts) reservedUSD() (sum float64) {
	for _, running := range a.running {
		sum += running.capUSD
	}
	return sum
}

// unrecorded counts the attempts whose started record is not among these yet.
func (a *attempts) unrecorded(records map[string]*store.Record) (n int) {
	for task, running := range a.running {
		r := records[task]
		if running.ours && (r == nil || r.ID == running.after) {
			n++
		}
	}
	return n
}

// launch starts the sessions that the board picks.
func (l *loop) launch(ctx context.Context, b *board) error {
	mayStart := !l.ReapOnly && !l.shutdown.begun() && l.shutdown.limit == nil
	couldLand := !l.merging.inOutage && len(b.refused) < refusedTries
	if !mayStart || !couldLand || len(b.ready) == 0 {
		return nil
	}
	if l.waitOutPause() {
		return nil
	}
	l.shutdown.limit = l.overtime(time.Now())
	if l.shutdown.limit != nil {
		return nil
	}
	if b.red && b.parkedOnRed >= redBaseTries {
		l.haltOnRedBase()
		return nil
	}
	var starts []start
	starts, l.shutdown.limit = b.schedule()
	for _, s := range starts {
		if err := l.p.Pool.CheckDisk(); err != nil {
			l.halt(err.Error())
			return nil
		}
		if err := l.start(ctx, s, b.red); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) start(ctx context.Context, s start, red bool) error {
	t := l.base.Tasks[s.task]
	r := &store.Record{Task: t.ID}
	if known := l.records[t.ID]; known != nil {
		*r = *known
	}
	onto, err := l.strategy.Onto(ctx, l.base, t.ID)
	if f, ok := errors.AsType[*reaper.Finding](err); ok {
		r.Base, r.Hash = l.p.Config.BaseBranch, t.Hash
		l.again()
		return l.judge(ctx, r, f)
	}
	if err != nil {
		return err
	}
	spec := runner.Spec{
		Repo:    l.p.Repo.Location,
		Config:  l.p.Config,
		Task:    t,
		Backlog: l.base.Base,
		Onto:    onto,
		After:   r.ID,
		Run:     l.run.ID,
		CapUSD:  s.limit.USD(),
		RedBase: red,
		Builds:  l.dependenciesOf(s.task),
		Prompt:  l.attempts.prompt,
	}
	run := func() error { return l.attempts.place.Run(ctx, spec) }
	l.track(ctx, t.ID, attempt{ours: true, after: r.ID, capUSD: spec.CapUSD}, run)

	started := "started"
	if l.p.Own(r) != nil && r.Of(t) && r.Attempts > 0 {
		started = fmt.Sprintf("started attempt %d", r.Attempts+1)
	}
	l.Events.Say(event.Started, t.ID, started+": "+text.Head(t.Title, 200))
	return nil
}

func (l *loop) dependenciesOf(task int) (all []runner.Dependency) {
	for _, i := range l.base.Dependencies(task) {
		t := l.base.Tasks[i]
		dependency := runner.Dependency{ID: t.ID, Title: t.Title}
		if r := l.records[t.ID]; r != nil {
			dependency.Summary = r.Summaries()
		}
		all = append(all, dependency)
	}
	return all
}

// track runs an attempt in the background. It is no job of the loop's, since a session outlives its supervisor.
func (l *loop) track(ctx context.Context, task string, a attempt, run func() error) {
	l.attempts.running[task] = a
	l.attempts.any = true
	go func() {
		failure := run()
		l.mail.Post(func() error { return l.attemptEnded(ctx, task, failure) })
	}()
}

// attemptEnded reads what came of an attempt. collect then judges it.
func (l *loop) attemptEnded(ctx context.Context, task string, failure error) error {
	delete(l.attempts.running, task)
	if failure != nil {
		l.halt(failure.Error())
	}
	if err := l.refresh(task); err != nil {
		return err
	}
	r := l.records[task]
	if r != nil && r.Kind == store.Started && failure != nil {
		return failure // its work could not be saved
	}
	if l.p.Own(r) != nil && r.Kind == store.Exited {
		l.announceEnd(r)
		if err := l.noteIfAgentWorks(r); err != nil {
			return err
		}
	}
	crash.Point("session-collected")
	_, err := l.catchUp(ctx) // before the work is judged, in case the session moved base
	return err
}

func (l *loop) announceEnd(r *store.Record) {
	s := r.Session
	message := "session ended after " + s.End.Sub(s.Start).Round(time.Second).String()
	if tokens := s.TokensIn + s.TokensOut; s.CostUSD > 0 || tokens > 0 {
		message += ", " + text.Spend(s.CostUSD, s.Estimate, status.Unpriced(s.CostUSD, tokens))
	}
	l.Events.Emit(event.Event{
		Kind: event.Finished, Task: r.Task, Message: message, Cause: string(r.Cause), CostUSD: s.CostUSD,
	})
}

// collect adopts the sessions that are running, and judges those that ended without finished work.
func (l *loop) collect(ctx context.Context) error {
	var pending []*store.Record
	for _, r := range l.records {
		if l.isInSession(r) && !l.attempts.has(r.Task) && !l.merging.queued[r.Task] {
			pending = append(pending, r)
		}
	}
	for _, r := range pending {
		if r.Kind == store.Started {
			l.adopt(ctx, r)
		} else if f := l.findingOnExit(r); f != nil {
			if err := l.judge(ctx, r, f); err != nil {
				return err
			}
		}
	}
	return nil
}

// isInSession reports whether a record is of a session on this base that has not been judged.
func (l *loop) isInSession(r *store.Record) bool {
	return l.p.Own(r) != nil && (r.Kind == store.Started || r.Kind == store.Exited)
}

func (l *loop) adopt(ctx context.Context, r *store.Record) {
	if l.ReapOnly {
		return
	}
	l.Events.Say(event.Adopted, r.Task, "adopted its running session")
	wait := func() error { return l.attempts.place.Adopt(ctx, r.Task) }
	l.track(ctx, r.Task, attempt{capUSD: r.Session.CapUSD}, wait)
}

// findingOnExit is what is wrong with a session that has exited, or nil if its work may go on to the gates.
func (l *loop) findingOnExit(r *store.Record) *reaper.Finding {
	if leak := l.leaks[r.Task]; leak != "" {
		delete(l.leaks, r.Task)
		return reaper.Find(store.Leak, leak)
	}
	if r.Cause.Finished() && !r.Hold {
		return nil
	}
	f := reaper.Find(r.Cause, r.Reason)
	f.Unwatched = l.shutdown.stopping || r.Session.Start.Before(l.began)
	if r.Cause.Finished() {
		f.Cause = store.Withdrawn
	}
	return f
}

// stopUnwanted stops the sessions that should not go on, and recalls those that should not begin.
func (l *loop) stopUnwanted() {
	now := time.Now()
	waiting, mayWait := l.attempts.place.(recaller)
	nothingStarts := l.shutdown.begun() || l.paused(now) || l.overtime(now) != nil
	for task := range l.attempts.running {
		if l.shutdown.stopping || l.unwanted(task) {
			l.attempts.place.Stop(task)
		} else if mayWait && nothingStarts {
			waiting.Recall(task)
		}
	}
}

// unwanted reports whether what runs for a task should be stopped.
func (l *loop) unwanted(task string) bool {
	if r := l.records[task]; r != nil && r.Kind == store.Started {
		if l.p.Own(r) == nil {
			return false // it is another base's
		}
		if r.Hold {
			return true
		}
	}
	t := l.base.Task(task)
	withdrawn := t == nil || t.Status.Held() || l.p.Own(l.records[task]).DoneIn(t)
	return withdrawn || l.leaks[task] != ""
}
