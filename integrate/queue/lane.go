package queue

import (
	"os"
	"slices"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/worktree"
)

// lane is a line of entries, each built on the one ahead. All tasks share one
// when they land on base. For review, each has its own.
type lane struct {
	entries []*entry
	base    workspace.Snapshot
	onto    string // what the head is built on; "" until it has been looked up
}

// entry is a task's finished work.
type entry struct {
	record    *store.Record
	stage     stage
	candidate *integrate.Candidate
	job       *job
	// One of these three says why it has failed.
	failure *worktree.Failure // of its checks
	weakens *reaper.Finding   // what it seems to do to base's tests
	held    *reaper.Finding   // what a person will be asked about, once its proof is known

	receipts map[string]store.Receipt // for it and those ahead, once it has passed
	crowded  bool                     // other checks ran beside the one that failed
	commands []string                 // of its latest check
	since    time.Time                // when its check began, or the recalled one whose place that took
}

func taskIDs(entries []*entry) (ids []string) {
	for _, e := range entries {
		ids = append(ids, e.record.Task)
	}
	return ids
}

// discard cancels and forgets the candidates from one on. Their tasks are not to blame.
func (q *Queue) discard(l *lane, from int) {
	for _, e := range l.entries[from:] {
		e.cancel()
		if e.commands != nil { // its log may show another task's failure
			_ = os.Remove(logPath(e.record, reaper.CheckLog)) // there may be none yet
		}
		*e = entry{record: e.record}
	}
}

// restart builds the whole lane again, on whatever base now is.
func (q *Queue) restart(l *lane) {
	q.discard(l, 0)
	l.onto = ""
	q.interference.retryAt = time.Time{}
}

// remove takes an entry out of its lane, and tells the listener why.
func (q *Queue) remove(l *lane, e *entry, f *reaper.Finding) {
	at := slices.Index(l.entries, e)
	e.cancel()
	q.discard(l, at+1)
	l.entries = slices.Delete(l.entries, at, at+1)
	q.Listener.Left(e.record, f)
}

// dropStale removes the entries whose record a person has changed, and reports whether there were any.
func (q *Queue) dropStale(l *lane, entries []*entry) (dropped bool, err error) {
	for _, e := range entries {
		now, err := q.p.Record(e.record.Task)
		if err != nil {
			return dropped, err
		}
		if now == nil || now.ID != e.record.ID {
			q.remove(l, e, nil)
			dropped = true
		}
	}
	return dropped, nil
}
