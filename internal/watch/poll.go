package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"autobuild/integrate/forge"
	"autobuild/internal/crash"
	"autobuild/internal/event"
)

const (
	// overlap is how late a forge may list a change.
	overlap = 2 * time.Minute
	// settling is how long a thread may change and keep its time, which is in whole seconds.
	settling = 2 * time.Second
)

// poll records what has changed. If nothing has, it makes one request and writes nothing.
//
// That request has the same URL as the one before, so the forge package sends it with the last reply's ETag.
// GitHub then answers 304, which does not count against the rate limit: idle repositories use none of it.
func (r *repo) poll(ctx context.Context) error {
	if err := r.load(); err != nil {
		return err
	}
	reader, err := r.reader(ctx)
	if err != nil {
		return err
	}
	if r.Start.IsZero() {
		return r.firstPoll(ctx, reader)
	}
	changes, err := reader.Changed(ctx, r.Since)
	if err != nil {
		return err
	}
	var due []int
	if err := r.update(func() { due = r.markDue(changes) }); err != nil {
		return err
	}
	for _, number := range due {
		_, _, err := r.refresh(ctx, number, changes.Now)
		if _, ok := errors.AsType[threadError](err); ok && ctx.Err() == nil { // one thread does not hold up the rest
			r.say(event.Warning, number, "%v", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// markDue marks the threads that have changed, and returns the numbers of all that are due, in order.
func (s *state) markDue(changes forge.Changes) []int {
	nextSince := changes.Now.Add(-overlap)
	for number, updated := range changes.Updated {
		t := s.thread(number)
		if t.Updated.Equal(updated) {
			continue
		}
		t.Updated = updated
		t.Due = true
		// Since moves only after a change, so that an idle poll keeps its URL and gets a 304.
		if nextSince.After(s.Since) {
			s.Since = nextSince
		}
	}
	var due []int
	for number, t := range s.Threads {
		if t.Due {
			due = append(due, number)
		}
	}
	slices.Sort(due)
	return due
}

// firstPoll starts the state. Only what happened in its own second needs to be read, to tell it from what comes after.
func (r *repo) firstPoll(ctx context.Context, reader account) error {
	rules, err := r.rules(ctx)
	if err != nil {
		return err
	}
	clock, err := reader.Changed(ctx, time.Now().AddDate(0, 0, 2)) // it lists nothing, and tells the forge's time
	if err != nil {
		return err
	}
	changes, err := reader.Changed(ctx, clock.Now)
	if err != nil {
		return err
	}
	s := state{Version: stateVersion, Start: clock.Now, Since: clock.Now, Threads: map[int]*thread{}}
	for _, number := range s.markDue(changes) {
		t, err := reader.Thread(ctx, number)
		if err != nil {
			return err
		}
		s.reconcile(&t)
		s.recordEvents(rules, t, true)
	}
	if err := r.update(func() { r.state = s }); err != nil {
		return err
	}
	r.say(event.Note, wholeRepo, "watching %s from now on; what is there already starts nothing", r.URL)
	return nil
}

// refresh reads a thread, and stores its new events with their jobs. listed is when a poll found it due, if one did.
func (r *repo) refresh(ctx context.Context, number int, listed time.Time) (forge.Thread, rules, error) {
	reader, err := r.reader(ctx)
	if err != nil {
		return forge.Thread{}, rules{}, err
	}
	rules, err := r.rules(ctx)
	if err != nil {
		return forge.Thread{}, rules, err
	}
	t, err := readThread(ctx, reader, number)
	if err != nil {
		return t, rules, err
	}

	var log []string
	addedJobs := false
	err = r.update(func() {
		before := len(r.Jobs)
		r.reconcile(&t)
		log = r.recordEvents(rules, t, false)
		r.withdraw(rules, t)
		addedJobs = len(r.Jobs) > before
		known := r.thread(number)
		if listed.After(known.Updated.Add(settling)) {
			known.Due = false
		}
		r.stopWithdrawn()
	})
	for _, line := range log {
		r.say(event.Note, number, "%s", line)
	}
	if addedJobs {
		crash.Point("event-recorded")
	}
	return t, rules, err
}

// stopWithdrawn stops the workers of withdrawn jobs. The next step of such a job ends it.
func (s *state) stopWithdrawn() {
	for _, j := range s.Jobs {
		if j.Withdrawn != "" && j.stop != nil && j.Dispatched {
			j.stop()
		}
	}
}

// threadError is an error that concerns one thread.
type threadError struct{ error }

// readThread gives a deleted thread as one that is empty, and so not open.
func readThread(ctx context.Context, reader forge.Tracker, number int) (forge.Thread, error) {
	t, err := reader.Thread(ctx, number)
	if errors.Is(err, forge.ErrNotFound) {
		_, err := reader.DefaultBranch(ctx) // it fails if the whole repository is out of reach, which may pass
		return forge.Thread{Number: number}, err
	}
	if _, temporary := errors.AsType[*forge.TemporaryError](err); err != nil && !temporary {
		return t, threadError{fmt.Errorf("cannot read the thread: %w", err)}
	}
	return t, err
}
