package integrate

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/store"
	"autobuild/internal/worktree"
	"autobuild/reaper"
)

// job is a running check. It holds a slot until it has ended, even once cancelled.
type job struct {
	cancel    context.CancelFunc
	cancelled bool
	crowded   bool
	start     time.Time
}

// checked notes a check that has ended, for the record that is written next.
func (e *entry) checked(j *job, passed bool) {
	e.record.CheckRuns = append(e.record.CheckRuns, store.CheckRun{Start: j.start, End: time.Now().UTC(), Passed: passed})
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
	j := &job{cancel: cancel, start: time.Now().UTC()}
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
func (q *Queue) request(l *lane, at int) (c reaper.Check, ids []string) {
	var tasks []*backlog.Task
	for _, e := range l.entries[:at+1] {
		if ids = append(ids, e.record.Task); !e.record.Undo {
			tasks = append(tasks, e.cand.task)
		}
	}
	e := l.entries[at]
	return reaper.Check{Commit: e.cand.commit, Commands: reaper.Commands(q.p.Config, tasks...), Log: logPath(e.record, reaper.CheckLog)}, ids
}

func logPath(r *store.Record, name string) string {
	if r.Session.Dir == "" {
		return ""
	}
	return filepath.Join(r.Session.Dir, name)
}

func (q *Queue) check(ctx context.Context, l *lane, at int) {
	e := l.entries[at]
	c, ids := q.request(l, at)
	if e.stage = passed; q.passes.Has(e.cand.tree, c.Commands) {
		return
	}
	e.stage, e.since = checking, cmp.Or(e.since, time.Now())
	for i := at - 1; i >= 0 && l.entries[i].stage == built; i-- { // so a stream of arrivals cannot put a check off for ever
		e.since = cmp.Or(l.entries[i].since, e.since)
	}
	message := "checking the merged result"
	if at > 0 {
		message += ", on top of " + reaper.List(ids[:at])
	}
	q.events.Emit(event.Event{Kind: event.Checking, Task: e.record.Task, Message: message, Commit: c.Commit})
	tree := e.cand.tree
	q.start(ctx, e, func(ctx context.Context) func(*job) error {
		failure, err := q.run(ctx, tree, c)
		return func(j *job) error {
			if e.checked(j, failure == nil); err == nil && failure == nil {
				e.stage, q.pace.lastPass = passed, time.Since(j.start)
			} else {
				e.stage, e.failure, e.crowded = failed, failure, j.crowded
			}
			return err
		}
	})
}

// run checks a commit, and remembers a pass.
func (q *Queue) run(ctx context.Context, tree string, c reaper.Check) (*worktree.Failure, error) {
	if q.passes.Has(tree, c.Commands) {
		return nil, nil
	}
	failure, err := q.checker.Check(ctx, c)
	if err == nil && failure == nil {
		q.passes.Add(tree, c.Commands)
		crash.Point("check-passed")
	}
	return failure, err
}

// confirm finds out who is to blame for a failed head: it checks the head
// again with nothing else running, and if that fails too, what it stands on.
func (q *Queue) confirm(ctx context.Context, l *lane) {
	e, onto, configured := l.entries[0], l.onto, reaper.Commands(q.p.Config)
	c, _ := q.request(l, 0)
	tree, base := e.cand.tree, q.reds[onto]
	e.stage = confirming
	q.pace.failed()
	q.events.Emit(event.Event{Kind: event.Checking, Task: e.record.Task, Commit: c.Commit, Message: e.failure.String() + "; checking again, alone"})
	q.start(ctx, e, func(ctx context.Context) func(*job) error {
		failure, err := q.run(ctx, tree, c)
		if failure != nil && slices.Contains(c.Commands[len(configured):], failure.Command) {
			base = nil // a task's own check is not meant to pass without it
		} else if failure != nil && base == nil {
			var parent git.Commit
			if parent, err = q.p.Repo.ReadCommit(onto); err == nil {
				base, err = q.run(ctx, parent.Tree, reaper.Check{Commit: onto, Commands: configured})
			}
		}
		return func(j *job) error {
			if e.checked(j, failure == nil); err != nil {
				return err
			} else if failure == nil {
				q.acquit(e, c.Commands)
				return nil
			}
			return q.blame(l, e, failure, base)
		}
	})
}

func (q *Queue) acquit(e *entry, commands []string) {
	e.stage = passed
	if !slices.Contains(slices.Concat(commands, q.p.Config.Setup), e.failure.Command) {
		return // it was the own check of a task that has landed since
	}
	e.flaky = e.failure.Command
	message := e.failure.String() + ", then passed on the same tree: it is flaky"
	if e.crowded && q.pace.clashed() {
		message = e.failure.String() + " beside other checks but passed alone, so checks now run one at a time. " +
			"If they clash over a port or a file, derive it from $AUTOBUILD_SLOT"
	}
	q.events.Say(event.Warning, e.record.Task, message)
}

// blame sends the head away. base is how what it stands on fails, if it does.
func (q *Queue) blame(l *lane, e *entry, failure, base *worktree.Failure) error {
	if err := q.p.Pool.CheckDisk(); err != nil {
		return Halt{fmt.Errorf("%s, and %w", failure, err)}
	}
	if base != nil {
		q.reds[l.onto] = base
		if base.CouldNotStart() && failure.CouldNotStart() {
			lines := strings.Split(strings.TrimSpace(failure.Output), "\n")
			return Halt{fmt.Errorf("%s, on base too: %s; install what it needs, or mend the settings", failure, lines[len(lines)-1])}
		}
	}
	f := reaper.Find(store.ChecksFailed, failure.String())
	f.Evidence, f.Against, f.RedBase = failure.Output, l.onto, base != nil
	q.remove(l, e, f)
	return nil
}
