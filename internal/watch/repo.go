package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/crash"
	"autobuild/internal/event"
)

const (
	// overlap is how late a forge may list a change.
	overlap = 2 * time.Minute
	// settling is how long a thread may change and keep its time, which is in whole seconds.
	settling = 2 * time.Second
)

// repo is a watched repository. Its state and its trouble are under the watcher's lock.
type repo struct {
	*Repository
	state
	w    *watcher
	dir  string
	file file

	polled  bool
	trouble string // of the latest poll

	opening  sync.Mutex
	accounts map[string]*account
}

// account is a personality, logged in to one repository.
type account struct {
	forge.Tracker
	Personality
	token, login string
}

func (w *watcher) newRepo(config *Repository) *repo {
	_, address, _ := strings.Cut(strings.ToLower(config.URL), "://")
	dir := filepath.Join(w.dir, filepath.Clean("/"+strings.ReplaceAll(address, ":", "_")))
	return &repo{Repository: config, w: w, dir: dir, file: file{path: filepath.Join(dir, "state.json")}, accounts: map[string]*account{}}
}

func (r *repo) say(kind event.Kind, number int, format string, args ...any) {
	r.w.say(event.Event{Kind: kind, Task: r.label(number), Message: fmt.Sprintf(format, args...)})
}

func (r *repo) label(number int) string {
	if number == 0 {
		return r.Name
	}
	return fmt.Sprintf("%s#%d", r.Name, number)
}

// change alters the state, and stores it.
func (r *repo) change(alter func()) error {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	alter()
	return r.file.save(&r.state)
}

// account reads the token each time, so a new one needs no restart. With named it finds the login too.
func (r *repo) account(ctx context.Context, p Personality, named bool) (account, error) {
	r.opening.Lock()
	defer r.opening.Unlock()
	token, err := p.token(r.URL)
	if err != nil {
		return account{}, err
	}
	a := r.accounts[p.Name]
	if a == nil || a.token != token {
		tracker, err := hosts.OpenTracker(ctx, r.URL, r.Forge, token, "put a valid one for "+p.Name+" in "+p.tokenSource())
		if err != nil {
			return account{}, err
		}
		a = &account{Tracker: tracker, Personality: p, token: token}
		r.accounts[p.Name] = a
	}
	if named && a.login == "" {
		if a.login, err = a.Whoami(ctx); err == nil && has(r.Allow, a.login) {
			r.say(event.Warning, 0, "%s is %s's account, so it starts nothing although it is in allow; give each personality an account of its own", a.login, p.Name)
		}
	}
	return *a, err
}

// rules needs the login of each of the repository's own personalities. Those of its neighbours are added if they can be had.
func (r *repo) rules(ctx context.Context) (rules, error) {
	logins := map[string]string{}
	for _, other := range r.w.repos {
		for _, p := range other.cast {
			if other.host != r.host || logins[p.Name] != "" {
				continue
			}
			if a, err := r.account(ctx, p, true); err == nil {
				logins[p.Name] = a.login
			} else if other == r {
				return rules{}, err
			}
		}
	}
	return rules{r.Repository, logins}, nil
}

// load reads the state, unless that has been done.
func (r *repo) load() error {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	if r.Version != 0 {
		return nil
	}
	s := state{Threads: map[int]*thread{}}
	err := r.file.load(&s)
	if s.Version = stateVersion; err == nil {
		r.state = s
	}
	return err
}

// poll notes what has changed. If nothing has, it makes one request and writes nothing.
func (r *repo) poll(ctx context.Context) error {
	if err := r.load(); err != nil {
		return err
	}
	reader, err := r.account(ctx, r.cast[0], false)
	if err != nil {
		return err
	} else if r.Start.IsZero() {
		return r.begin(ctx, reader)
	}
	changes, err := reader.Changed(ctx, r.Since)
	if err != nil {
		return err
	}
	var due []int
	if err := r.change(func() { due = r.list(changes) }); err != nil {
		return err
	}
	for _, number := range due {
		_, _, err := r.read(ctx, number, changes.Now)
		if _, ok := errors.AsType[unreadable](err); ok && ctx.Err() == nil { // one thread does not hold up the rest
			r.say(event.Warning, number, "%v", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// list marks the threads that have changed, and returns all that are due.
func (s *state) list(changes forge.Changes) (due []int) {
	for number, updated := range changes.Updated {
		if t := s.thread(number); !t.Updated.Equal(updated) {
			t.Updated, t.Due = updated, true
			// It moves only after a change, so that an idle poll asks the same question, which GitHub answers for free.
			s.Since = slices.MaxFunc([]time.Time{s.Since, changes.Now.Add(-overlap)}, time.Time.Compare)
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Threads)), func(number int) bool { return !s.Threads[number].Due })
}

// begin is the first poll. Only what happened in its own second needs to be read, to tell it from what comes after.
func (r *repo) begin(ctx context.Context, reader account) error {
	rules, err := r.rules(ctx)
	if err != nil {
		return err
	}
	clock, err := reader.Changed(ctx, time.Now().AddDate(0, 0, 2))
	if err != nil {
		return err
	}
	changes, err := reader.Changed(ctx, clock.Now)
	s := state{Version: stateVersion, Start: clock.Now, Since: clock.Now, Threads: map[int]*thread{}}
	for _, number := range s.list(changes) {
		t, readErr := reader.Thread(ctx, number)
		if err = errors.Join(err, readErr); err == nil {
			s.recognise(&t)
			s.note(rules, t, true)
		}
	}
	if err == nil {
		err = r.change(func() { r.state = s })
	}
	if err == nil {
		r.say(event.Note, 0, "watching %s from now on; what is there already starts nothing", r.URL)
	}
	return err
}

// unreadable is an error that concerns one thread.
type unreadable struct{ error }

// read gets a thread, and stores its new events with their jobs. listed is when a poll found it due, if one did.
func (r *repo) read(ctx context.Context, number int, listed time.Time) (t forge.Thread, rules rules, err error) {
	reader, err := r.account(ctx, r.cast[0], false)
	if err == nil {
		rules, err = r.rules(ctx)
	}
	if err != nil {
		return t, rules, err
	}
	if t, err = reader.Thread(ctx, number); errors.Is(err, forge.ErrNotFound) {
		if _, err := reader.DefaultBranch(ctx); err != nil { // the whole repository is out of reach, which may pass
			return t, rules, err
		}
		t = forge.Thread{Number: number} // deleted, and so not open
	} else if errors.As(err, new(*forge.TemporaryError)) {
		return t, rules, err
	} else if err != nil {
		return t, rules, unreadable{fmt.Errorf("cannot read the thread: %w", err)}
	}
	var said []string
	added := false
	err = r.change(func() {
		before := len(r.Jobs)
		r.recognise(&t)
		said = r.note(rules, t, false)
		r.withdraw(rules, t)
		added = len(r.Jobs) > before
		if known := r.thread(number); listed.After(known.Updated.Add(settling)) {
			known.Due = false
		}
		for _, j := range r.Jobs {
			if j.Withdrawn != "" && j.stop != nil && j.Dispatched { // its next step ends it
				j.stop()
			}
		}
	})
	for _, line := range said {
		r.say(event.Note, number, "%s", line)
	}
	if added {
		crash.Point("event-recorded")
	}
	return t, rules, err
}
