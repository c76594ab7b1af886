package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/sandbox"
)

// ErrTrouble says that a poll or a job of a single pass met an error, which has been reported.
var ErrTrouble = errors.New("not everything could be done")

// Options say how to watch.
type Options struct {
	// Once polls each repository once, and returns when no job can go further.
	Once   bool
	Events event.Sink
}

// watcher polls the repositories side by side, and starts their jobs within the limits.
type watcher struct {
	Options
	config *Config
	dir    string
	repos  []*repo
	busy   sync.WaitGroup // polls and steps

	mu              sync.Mutex // also guards the state of each repo
	hadError        bool
	limitReportedOn string // the day on which a daily limit was last reported
	nextRepo        int    // the one that is first in line
}

// Run watches until ctx ends. It then stops the sessions, and keeps their work for the next call.
func Run(ctx context.Context, c *Config, o Options) error {
	stateDir, err := sandbox.StateDir()
	if err != nil {
		return err
	}
	w := &watcher{Options: o, config: c, dir: filepath.Join(stateDir, "watch")}
	lease, err := w.lock()
	if err != nil {
		return err
	}
	defer lease.Release()
	if err := lease.Sign(store.Holder{}); err != nil {
		return err
	}
	if err := c.chooseSandbox(ctx); err != nil {
		return workspace.Refuse("%w", err)
	}
	if c.Sandbox == config.NoSandbox {
		w.Events.Say(event.Warning, "", "sandbox is none, so agents run as you, and can read the tokens")
	}

	w.openRepos()
	for _, r := range w.repos {
		w.busy.Go(func() { w.keepPolling(ctx, r) })
	}
	w.busy.Wait()
	if w.Once && w.hadError {
		return ErrTrouble
	}
	return nil
}

// lock makes this the only watcher.
func (w *watcher) lock() (*store.Lease, error) {
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return nil, err
	}
	lock := store.LockAt(filepath.Join(w.dir, "watch.flock"))
	lease, err := lock.Take(200 * time.Millisecond)
	if errors.Is(err, store.ErrHeld) {
		return nil, fmt.Errorf("another watch is running (process %d)", lock.Holder().PID)
	}
	return lease, err
}

// openRepos loads every repository's state before any job starts, since the limits are shared.
func (w *watcher) openRepos() {
	for i := range w.config.Repositories {
		r := w.newRepo(&w.config.Repositories[i])
		w.repos = append(w.repos, r)
		if len(r.Allow) == 0 {
			r.say(event.Warning, wholeRepo, "allow is empty, so nothing will start")
		}
		_ = r.load() // the poll tries again, and reports the error
	}
}

func (w *watcher) say(e event.Event) {
	e.Message = text.Redact(e.Message)
	w.Events.Emit(e)
}

func (w *watcher) interval() time.Duration { return time.Duration(w.config.PollSeconds) * time.Second }

// keepPolling polls one repository until ctx ends, and after each poll starts what can start.
func (w *watcher) keepPolling(ctx context.Context, r *repo) {
	for {
		err := r.poll(ctx)
		if ctx.Err() != nil {
			return
		}
		pause := w.interval()
		if temporary, ok := errors.AsType[*forge.TemporaryError](err); ok {
			pause = max(pause, time.Until(temporary.RetryAt))
		}
		w.reportPoll(r, err)
		w.dispatch(ctx)
		if w.Once {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// reportPoll keeps how a poll ended. It logs a problem once, however long that lasts.
func (w *watcher) reportPoll(r *repo, err error) {
	problem := r.describePollError(err)
	w.mu.Lock()
	repeated := problem == r.pollProblem
	r.polled = true
	r.pollProblem = problem
	w.hadError = w.hadError || err != nil
	w.mu.Unlock()

	switch {
	case repeated:
	case err != nil:
		r.say(event.Warning, wholeRepo, "%s", problem)
	default:
		r.say(event.Note, wholeRepo, "it can be polled again")
	}
}

// describePollError is "" for no error.
func (r *repo) describePollError(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, forge.ErrNotFound):
		return fmt.Sprintf("%s does not exist, has no issues, or is not open to %s", r.URL, r.members[0].Name)
	case errors.Is(err, forge.ErrMoved):
		return fmt.Sprintf("%s has moved; put its new address in url. "+
			"To keep its jobs, first move %s to the folder for that address", r.URL, r.file.path)
	}
	if login, ok := errors.AsType[*forge.LoginError](err); ok {
		return login.Error()
	}
	return err.Error()
}
