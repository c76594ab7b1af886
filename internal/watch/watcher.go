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

// watcher polls the repositories side by side, and starts their jobs within the caps.
type watcher struct {
	Options
	config *Config
	dir    string
	repos  []*repo
	busy   sync.WaitGroup

	mu       sync.Mutex
	troubled bool
	cappedOn string // the day on which a daily cap was last reported
	turn     int    // the repository that is first in line
}

// Run watches until ctx ends. It then stops the sessions, and keeps their work for the next call.
func Run(ctx context.Context, c *Config, o Options) error {
	dir, err := sandbox.StateDir()
	if err != nil {
		return err
	}
	w := &watcher{Options: o, config: c, dir: filepath.Join(dir, "watch")}
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return err
	}
	lock := store.LockAt(filepath.Join(w.dir, "watch.flock"))
	lease, err := lock.Take(200 * time.Millisecond)
	if errors.Is(err, store.ErrHeld) {
		return fmt.Errorf("another watch is running (process %d)", lock.Holder().PID)
	} else if err != nil {
		return err
	}
	defer lease.Release()
	if err := lease.Sign(store.Holder{}); err != nil {
		return err
	}
	if c.Sandbox == config.NoSandbox {
		w.Events.Say(event.Warning, "", "sandbox is none, so agents run as you, and can read the tokens")
	}
	for i := range c.Repositories {
		r := w.newRepo(&c.Repositories[i])
		if w.repos = append(w.repos, r); len(r.Allow) == 0 {
			r.say(event.Warning, 0, "allow is empty, so nothing will start")
		}
		_ = r.load() // before any job starts, since the caps are shared. The poll reports an error.
	}
	for _, r := range w.repos {
		w.busy.Go(func() { w.follow(ctx, r) })
	}
	if w.busy.Wait(); w.Once && w.troubled {
		return ErrTrouble
	}
	return nil
}

func (w *watcher) say(e event.Event) {
	e.Message = text.Redact(e.Message)
	w.Events.Emit(e)
}

func (w *watcher) interval() time.Duration { return time.Duration(w.config.PollSeconds) * time.Second }

// follow polls one repository. It reports a trouble once, however long that lasts.
func (w *watcher) follow(ctx context.Context, r *repo) {
	for {
		err, trouble, pause := r.poll(ctx), "", w.interval()
		if ctx.Err() != nil {
			return
		} else if errors.Is(err, forge.ErrNotFound) {
			trouble = fmt.Sprintf("%s does not exist, has no issues, or is not open to %s", r.URL, r.cast[0].Name)
		} else if errors.Is(err, forge.ErrMoved) {
			trouble = fmt.Sprintf("%s has moved; put its new address in url. To keep its jobs, first move %s to the folder for that address", r.URL, r.file.path)
		} else if login, ok := errors.AsType[*forge.LoginError](err); ok {
			trouble = login.Error()
		} else if err != nil {
			trouble = err.Error()
		}
		if passing, ok := errors.AsType[*forge.TemporaryError](err); ok {
			pause = max(pause, time.Until(passing.RetryAt))
		}
		w.mu.Lock()
		before := r.trouble
		r.polled, r.trouble, w.troubled = true, trouble, w.troubled || err != nil
		w.mu.Unlock()
		if trouble != before && err != nil {
			r.say(event.Warning, 0, "%s", trouble)
		} else if trouble != before {
			r.say(event.Note, 0, "it can be polled again")
		}
		if w.dispatch(ctx); w.Once {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// usage is what the repositories have used, and hold, of the caps.
type usage struct {
	running, sessions, jobs int
	costUSD                 float64
}

func (w *watcher) usage(now time.Time) (l usage) {
	for _, r := range w.repos {
		if r.Spend.Day >= now.Format(time.DateOnly) {
			l.jobs, l.costUSD = l.jobs+r.Spend.Jobs, l.costUSD+r.Spend.CostUSD
		}
		for _, j := range r.Jobs {
			running := j.stop != nil && (j.Dispatched || !j.posting())
			if running {
				l.running++
			}
			// The worker of a watcher that was killed may still be at it.
			if running || j.Dispatched && r.trouble == "" {
				l.sessions++
			}
			if running || j.Dispatched {
				l.costUSD += j.leftUSD()
			}
		}
	}
	return l
}

// dispatch starts the next step of each job that may take one. Repositories take turns.
func (w *watcher) dispatch(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now, first := time.Now(), w.turn
	for i := range w.repos {
		at := (first + i) % len(w.repos)
		r := w.repos[at]
		if !r.polled || r.trouble != "" || ctx.Err() != nil {
			continue
		}
		for _, j := range r.Jobs {
			waits := len(j.Asked) > 0 || now.Before(j.NotBefore)
			if j.stop != nil || now.Before(j.retryAt) || r.jobsOn(j.Thread)[0] != j || !j.posting() && (waits || !w.admit(r, j, now)) {
				continue
			}
			step, stop := context.WithCancel(ctx)
			j.stop, w.turn = stop, at+1
			w.busy.Go(func() {
				defer stop()
				r.finishStep(step, j, r.step(step, j))
				w.dispatch(ctx)
			})
		}
	}
}

// admit reports whether the caps let a job have a session. It starts only if all of its budget fits in the day's.
func (w *watcher) admit(r *repo, j *job, now time.Time) bool {
	c, l := w.config, w.usage(now)
	if j.Dispatched {
		return l.running < c.MaxSessions
	} else if l.sessions >= c.MaxSessions {
		return false
	}
	if j.Request == nil || j.leftUSD() > c.DailyBudgetUSD {
		j.BudgetUSD = c.jobBudget()
	}
	const rounding = 1e-6
	capped := ""
	if !j.Counted && l.jobs >= c.DailyJobs {
		capped = fmt.Sprintf("today's daily_jobs of %d are used up", c.DailyJobs)
	} else if l.costUSD+j.leftUSD() > c.DailyBudgetUSD+rounding {
		capped = fmt.Sprintf("its budget of $%.2f does not fit in what is left today of the daily_budget_usd of $%.2f", j.leftUSD(), c.DailyBudgetUSD)
	}
	if day := now.Format(time.DateOnly); capped != "" && l.sessions == 0 && w.cappedOn != day {
		w.cappedOn = day
		r.say(event.Paused, j.Thread, "waiting: %s", capped)
	}
	if capped == "" && !j.Counted {
		j.Counted = true
		r.today(now).Jobs++
	}
	return capped == ""
}

// finishStep lets go of a job. After an error it waits, for twice as long at each try.
func (r *repo) finishStep(ctx context.Context, j *job, err error) {
	w := r.w
	w.mu.Lock()
	defer w.mu.Unlock()
	if j.stop = nil; err == nil || ctx.Err() != nil {
		return
	}
	w.troubled, j.retryAt = true, time.Now().Add(w.interval()<<min(j.Tries, maxTries))
	if w.Once {
		j.retryAt = j.retryAt.AddDate(1, 0, 0) // left to the next pass
	}
	r.say(event.Warning, j.Thread, "%v; it will be tried again", err)
}
