package integrate

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/session/worktree"
)

// job is a running check. It holds a slot until it has ended, even once cancelled.
type job struct {
	cancel       context.CancelFunc
	cancelled    bool
	crowded      bool // other checks have run beside it
	withSessions bool // sessions have
	start        time.Time
}

func (e *entry) cancel() {
	if e.job != nil {
		e.job.cancel()
		e.job.cancelled, e.job = true, nil
	}
}

// start runs work for an entry. What work returns is called on the queue's goroutine, unless the entry has moved on.
func (q *Queue) start(ctx context.Context, e *entry, work func(context.Context) (then func(*job) error)) {
	ctx, cancel := context.WithCancel(ctx)
	j := &job{cancel: cancel, start: time.Now().UTC(), withSessions: q.activity.Sessions > 0}
	for other := range q.jobs {
		other.crowded, j.crowded = true, true
	}
	e.job, q.jobs[j] = j, true
	q.wg.Go(func() {
		then := work(ctx)
		q.mail.Post(func() error {
			if delete(q.jobs, j); e.job != j {
				return nil
			}
			e.cancel()
			return then(j)
		})
	})
}

// request is the check of the entry at, which must also prove the entries ahead of it.
func (q *Queue) request(l *lane, at int) reaper.Check {
	var tasks []*backlog.Task
	for _, e := range l.entries[:at+1] {
		if !e.record.Undo {
			tasks = append(tasks, e.cand.task)
		}
	}
	e := l.entries[at]
	commands := reaper.Commands(q.p.Config, tasks...)
	return reaper.Check{Commit: e.cand.commit, Commands: commands, Log: logPath(e.record, reaper.CheckLog)}
}

func taskIDs(entries []*entry) (ids []string) {
	for _, e := range entries {
		ids = append(ids, e.record.Task)
	}
	return ids
}

// group names the tasks that one run checks together. One task is no group.
func group(entries []*entry) []string {
	if len(entries) < 2 {
		return nil
	}
	return taskIDs(entries)
}

// logPath is where a log of a record's work goes, or "". An undo leaves the logs of the landing as they are.
func logPath(r *store.Record, name string) string {
	if r.Session.Dir == "" {
		return ""
	}
	if r.Undo {
		name = "undo-" + name
	}
	return filepath.Join(r.Session.Dir, name)
}

func (q *Queue) check(ctx context.Context, l *lane, at int) {
	e, c := l.entries[at], q.request(l, at)
	if q.passes.Has(e.cand.tree, c.Commands) {
		e.stage, e.commands = passed, c.Commands
		return
	}
	e.stage, e.since, e.commands = checking, cmp.Or(e.since, time.Now()), c.Commands
	for i := at - 1; i >= 0 && l.entries[i].stage == built; i-- { // so a stream of arrivals cannot put a check off for ever
		e.since = cmp.Or(l.entries[i].since, e.since)
	}
	message := "checking the merged result"
	if at > 0 {
		message += ", on top of " + text.List(taskIDs(l.entries[:at]))
	}
	q.events.Emit(event.Event{Kind: event.Checking, Task: e.record.Task, Message: message, Commit: c.Commit})
	together := group(l.entries[:at+1])
	q.start(ctx, e, func(ctx context.Context) func(*job) error {
		run, failure, err := q.run(ctx, c)
		return func(j *job) error {
			run.Group = together
			e.record.CheckRuns = append(e.record.CheckRuns, run)
			if run.Passed {
				q.pace.lastPass = time.Since(j.start)
				q.pass(e)
			} else {
				e.stage, e.failure, e.crowded = failed, failure, j.crowded
			}
			return err
		}
	})
}

// pass notes that an entry's checks have just passed.
func (q *Queue) pass(e *entry) {
	e.stage, q.lastGood = passed, e.cand.commit
	for _, command := range e.commands {
		q.passedAt[command] = e.cand.commit
	}
	q.endDoubt()
}

// run checks a commit now, and remembers a pass.
func (q *Queue) run(ctx context.Context, c reaper.Check) (store.CheckRun, *worktree.Failure, error) {
	run := store.CheckRun{Start: time.Now().UTC(), Commit: c.Commit}
	commit, err := q.p.Repo.ReadCommit(c.Commit)
	if err != nil {
		return run, nil, err
	}
	failure, err := q.checker.Check(ctx, c)
	run.End, run.Passed = time.Now().UTC(), err == nil && failure == nil
	if run.Passed {
		q.passes.Add(commit.Tree, c)
		crash.Point("check-passed")
	}
	return run, failure, err
}

// shareProof gives each entry of a batch the run that lets it land, which is the last one's, and that run's log.
func (q *Queue) shareProof(batch []*entry) {
	last := batch[len(batch)-1]
	if len(last.commands) == 0 {
		return
	}
	now := time.Now().UTC()
	proof := store.CheckRun{Start: now, End: now, Passed: true, Commit: last.cand.commit, Shared: true}
	runs := last.record.CheckRuns
	if n := len(runs) - 1; n >= 0 && runs[n].Passed && runs[n].Commit == proof.Commit {
		proof, last.record.CheckRuns = runs[n], runs[:n]
	}
	proof.Group = group(batch)
	for _, e := range batch {
		run := proof
		run.Shared = proof.Shared || e != last
		e.record.CheckRuns = append(e.record.CheckRuns, run)
		if run.Shared {
			q.passes.ShareLog(last.cand.tree, last.commands, logPath(e.record, reaper.CheckLog))
		}
	}
}
