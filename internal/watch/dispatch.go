package watch

import (
	"context"
	"time"

	"autobuild/internal/event"
)

// dispatch starts the next step of each job that may take one. Repositories take turns.
func (w *watcher) dispatch(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	first := w.nextRepo
	for i := range w.repos {
		at := (first + i) % len(w.repos)
		r := w.repos[at]
		if !r.polled || r.pollProblem != "" || ctx.Err() != nil {
			continue
		}
		for _, j := range r.Jobs {
			if !r.ready(j, now) {
				continue
			}
			if j.needsSession() && !w.admit(r, j, now) {
				continue
			}
			w.nextRepo = at + 1
			w.startStep(ctx, r, j)
		}
	}
}

// ready reports whether a job could take a step now, if the limits allow.
func (s *state) ready(j *job, now time.Time) bool {
	running := j.stop != nil
	firstInLine := s.jobsOn(j.Thread)[0] == j
	if running || !firstInLine || now.Before(j.retryAt) {
		return false
	}
	waiting := len(j.Asked) > 0 || now.Before(j.NotBefore) // for an answer, or for a usage limit to lift
	return !waiting || !j.needsSession()
}

// startStep runs a job's next step in the background. The caller holds w.mu.
func (w *watcher) startStep(ctx context.Context, r *repo, j *job) {
	stepCtx, stop := context.WithCancel(ctx)
	j.stop = stop
	w.busy.Go(func() {
		defer stop()
		err := r.step(stepCtx, j)
		w.finishStep(stepCtx, r, j, err)
		w.dispatch(ctx)
	})
}

// finishStep lets go of a job. After an error the job waits, for twice as long at each try.
func (w *watcher) finishStep(ctx context.Context, r *repo, j *job, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	j.stop = nil
	if err == nil || ctx.Err() != nil {
		return
	}
	w.hadError = true
	j.retryAt = time.Now().Add(w.interval() << min(j.Tries, maxTries))
	if w.Once {
		j.retryAt = j.retryAt.AddDate(1, 0, 0) // left to the next pass
	}
	r.say(event.Warning, j.Thread, "%v; it will be tried again", err)
}
