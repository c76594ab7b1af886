package fleet

import (
	"sync/atomic"
)

// requests are what has been asked of a task's session.
type requests struct {
	stop   atomic.Bool
	recall atomic.Bool
	wake   chan struct{} // tells the follower that one of them has been set
}

// set sets stop or recall, and wakes the follower if that is new.
func (r *requests) set(flag *atomic.Bool) {
	if flag.Swap(true) {
		return
	}
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (f *Fleet) requestsFor(task string) *requests {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.requests[task] == nil {
		f.requests[task] = &requests{wake: make(chan struct{}, 1)}
	}
	return f.requests[task]
}

func (f *Fleet) dropRequests(task string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.requests, task)
}

// Stop asks a session to save its work and end. It takes effect while Run or Adopt waits for it.
func (f *Fleet) Stop(task string) {
	f.local.Stop(task)
	r := f.requestsFor(task)
	r.set(&r.stop)
}

// Recall takes back a session that no worker has begun, as if it had never been started.
func (f *Fleet) Recall(task string) {
	r := f.requestsFor(task)
	r.set(&r.recall)
}
