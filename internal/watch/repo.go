package watch

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"autobuild/internal/event"
)

// wholeRepo stands for a thread's number in a message that is about no one thread.
const wholeRepo = 0

// repo is a watched repository.
type repo struct {
	*Repository
	w   *watcher
	dir string // holds its state, its clone and its jobs' files

	// These are guarded by w.mu.
	state
	file        jsonFile
	polled      bool
	pollProblem string // of the latest poll

	accountsMu sync.Mutex
	accounts   map[string]*account // by personality
}

func (w *watcher) newRepo(config *Repository) *repo {
	_, address, _ := strings.Cut(strings.ToLower(config.URL), "://")
	address = strings.ReplaceAll(address, ":", "_")
	dir := filepath.Join(w.dir, filepath.Clean("/"+address)) // no ".." leads out of w.dir
	return &repo{
		Repository: config,
		w:          w,
		dir:        dir,
		file:       jsonFile{path: filepath.Join(dir, "state.json")},
		accounts:   map[string]*account{},
	}
}

// say logs a message about the thread with that number, or about wholeRepo.
func (r *repo) say(kind event.Kind, number int, format string, args ...any) {
	r.w.say(event.Event{Kind: kind, Task: r.logName(number), Message: fmt.Sprintf(format, args...)})
}

func (r *repo) logName(number int) string {
	if number == wholeRepo {
		return r.Name
	}
	return fmt.Sprintf("%s#%d", r.Name, number)
}

// load reads the state, unless that has been done.
func (r *repo) load() error {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	if r.Version != 0 {
		return nil
	}
	s := state{Threads: map[int]*thread{}}
	if err := r.file.load(&s); err != nil {
		return err
	}
	r.file.removeLeftovers()
	s.Version = stateVersion
	r.state = s
	return nil
}

// update alters the state under its lock, and stores it.
func (r *repo) update(alter func()) error {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	alter()
	return r.file.save(&r.state)
}

// copyJob copies a job, which a poll may change at any time.
func (r *repo) copyJob(j *job) job {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	return *j
}

// copyThread copies what is known of a thread, for the same reason.
func (r *repo) copyThread(number int) thread {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	return *r.thread(number)
}
