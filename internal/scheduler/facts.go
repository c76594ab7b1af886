package scheduler

import (
	"context"
	"fmt"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/session/runner"
)

// reload reads every record again, and base.
func (l *loop) reload(ctx context.Context) (err error) {
	if l.records, err = l.p.Records(ctx, l.records); err != nil {
		return err
	}
	if l.queue != nil {
		l.queue.Look()
	}
	if _, err := l.look(ctx); err != nil {
		return err
	}
	return l.settle(ctx)
}

// refresh reads one task's record again.
func (l *loop) refresh(task string) error {
	r, err := l.p.Record(task)
	if delete(l.records, task); r != nil {
		l.records[task] = r
	}
	return err
}

// tick is the cheap look that notices a person's commits and the passing of time. It reports whether to decide again.
func (l *loop) tick(ctx context.Context) (bool, error) {
	moved, err := l.catchUp(ctx)
	now := time.Now()
	timed := l.waking && !l.paused(now) || l.limit != "" && !l.paused(now) && len(l.flights) == 0 ||
		l.stopping || len(l.parked) > 0 || l.remote.due(now) || l.overtime(now) != ""
	for task := range l.flights {
		timed = timed || l.unwanted(task)
	}
	return moved || timed, err
}

// catchUp looks at base, and settles what reached it if it moved.
func (l *loop) catchUp(ctx context.Context) (moved bool, err error) {
	if moved, err = l.look(ctx); moved && err == nil {
		err = l.settle(ctx)
	}
	return moved, err
}

// look reads base, and reports whether someone other than the queue may have moved it.
func (l *loop) look(ctx context.Context) (moved bool, err error) {
	tip, err := l.p.Repo.Resolve(l.p.LocalRef())
	if err != nil {
		return false, err
	}
	if moved = tip != l.seenTip; moved {
		if err := l.findLeaks(ctx); err != nil {
			return false, err
		}
		l.seenTip = tip
	}
	if l.p.BaseRef() != l.p.LocalRef() {
		if tip, err = l.p.Repo.Resolve(l.p.BaseRef()); err != nil {
			return false, err
		}
	}
	if tip == "" {
		l.haltRun("the base branch " + l.p.Config.BaseBranch + " is gone")
		if l.queue != nil {
			l.stopQueue()
		}
	} else if tip != l.base.Base {
		if l.base, err = l.p.Snapshot(); l.queue != nil {
			l.queue.Look()
		}
		return true, err
	}
	return moved, nil
}

// settle closes the records of tasks that reached base without the queue's telling.
func (l *loop) settle(ctx context.Context) error {
	var idle []*store.Record
	for _, r := range store.Sorted(l.records) {
		if l.p.Own(r) != nil && r.State != backlog.StateDone && l.flights[r.Task] == nil && !l.queued[r.Task] {
			idle = append(idle, r)
		}
	}
	settled, err := integrate.Settle(ctx, l.p, l.base, idle)
	for _, r := range settled {
		if l.records[r.Task].State == backlog.StateReview {
			l.Events.Say(event.Landed, r.Task, "was merged into "+r.Base)
		}
		if err == nil {
			err = l.refresh(r.Task)
		}
	}
	return err
}

// findLeaks looks in base's reflog for commits that a session made there.
func (l *loop) findLeaks(ctx context.Context) error {
	const depth = "--max-count=1000"
	out, err := l.p.Repo.Run(ctx, "log", "--walk-reflogs", "--ignore-missing", depth, "--format=%H %gs",
		l.p.LocalRef(), "--")
	if err != nil || !strings.Contains(out, runner.ReflogMark) {
		return err
	}
	records, err := l.p.Records(ctx, l.records)
	if err != nil {
		return err
	}
	sessions := map[proc.Owner]*store.Record{}
	for _, r := range records {
		if l.p.Own(r) != nil && (r.Kind == store.Started || r.Kind == store.Exited) {
			sessions[r.Session.Owner] = r
		}
	}
	for line := range strings.Lines(out) {
		commit, mark, marked := strings.Cut(line, " "+runner.ReflogMark)
		owner := strings.FieldsFunc(mark+":", func(r rune) bool { return strings.ContainsRune(": \n", r) })
		if !marked || len(owner) == 0 {
			continue
		}
		if r := sessions[proc.Owner(owner[0])]; r != nil && l.leaks[r.Task] == "" {
			l.leaks[r.Task] = fmt.Sprintf("its session moved %s itself, with no checks; look at %s, and undo it with: git revert %[2]s",
				l.p.Config.BaseBranch, git.Short(commit))
			l.run.Barred = r.Task + ": " + l.leaks[r.Task]
			if err := l.saveRun(); err != nil {
				return err
			}
		}
	}
	return nil
}
