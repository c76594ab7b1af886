package scheduler

import (
	"context"
	"fmt"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
	"autobuild/session/runner"
)

// facts are what the loop decides from, as it last read them.
type facts struct {
	base    workspace.Snapshot
	records map[string]*store.Record
	run     *store.Run
	redAt   string // base, if it is known to fail the checks

	seenTip string            // of the local base, up to which its reflog holds no leak
	leaks   map[string]string // by task, what its session did to base
}

// reload reads every record again, and base.
func (l *loop) reload(ctx context.Context) (err error) {
	l.records, err = l.p.Records(ctx, l.records)
	if err != nil {
		return err
	}
	l.merging.look()
	if _, err := l.look(ctx); err != nil {
		return err
	}
	if err := l.settle(ctx); err != nil {
		return err
	}
	return l.restack(ctx)
}

// refresh reads one task's record again.
func (l *loop) refresh(task string) error {
	r, err := l.p.Record(task)
	if r == nil {
		delete(l.records, task)
	} else {
		l.records[task] = r
	}
	return err
}

// catchUp looks at base, and settles what reached it if it moved.
func (l *loop) catchUp(ctx context.Context) (moved bool, err error) {
	moved, err = l.look(ctx)
	if moved && err == nil {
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
	moved = tip != l.seenTip
	if moved {
		if err := l.findLeaks(ctx); err != nil {
			return false, err
		}
		l.seenTip = tip
	}
	if l.p.BaseRef() != l.p.LocalRef() {
		tip, err = l.p.Repo.Resolve(l.p.BaseRef())
		if err != nil {
			return false, err
		}
	}
	if tip == "" {
		l.halt("the base branch " + l.p.Config.BaseBranch + " is gone")
		if l.shutdown.stopBackground != nil {
			l.shutdown.stopBackground()
		}
		return moved, nil
	}
	if tip == l.base.Base {
		return moved, nil
	}
	l.base, err = l.p.Snapshot()
	l.merging.look()
	return true, err
}

func (l *loop) announceMerge(r *store.Record) {
	if r.Closes() {
		l.Events.Say(event.Unchanged, r.Task, "was closed on "+r.Base+", with nothing to change")
		return
	}
	l.Events.Say(event.Landed, r.Task, "was merged into "+r.Base)
}

// settle closes the records of tasks that reached base without the queue's telling.
func (l *loop) settle(ctx context.Context) error {
	var idle []*store.Record
	for _, r := range store.Sorted(l.records) {
		isOpen := l.p.Own(r) != nil && r.State != backlog.StateDone
		if isOpen && !l.attempts.has(r.Task) && !l.merging.queued[r.Task] {
			idle = append(idle, r)
		}
	}
	settled, err := integrate.Settle(ctx, l.p, l.base, idle)
	for _, r := range settled {
		if r.State != backlog.StateDone {
			l.Events.Say(event.Note, r.Task, "was merged into "+r.Base+" as it was, so its amendment follows that")
		} else if l.records[r.Task].State == backlog.StateReview {
			l.announceMerge(r)
		}
		if err == nil {
			err = l.refresh(r.Task)
		}
	}
	if err != nil {
		return err
	}
	return l.recallUnfounded(ctx, idle)
}

// findLeaks looks in base's reflog for commits that a session made there.
func (l *loop) findLeaks(ctx context.Context) error {
	const depth = "--max-count=1000"
	reflog, err := l.p.Repo.Run(ctx, "log", "--walk-reflogs", "--ignore-missing", depth, "--format=%H %gs",
		l.p.LocalRef(), "--")
	if err != nil || !strings.Contains(reflog, runner.ReflogMark) {
		return err
	}
	records, err := l.p.Records(ctx, l.records)
	if err != nil {
		return err
	}
	sessions := map[proc.Owner]*store.Record{}
	for _, r := range records {
		if l.isInSession(r) {
			sessions[r.Session.Owner] = r
		}
	}
	for line := range strings.Lines(reflog) {
		commit, owner, marked := parseReflogLine(line)
		r := sessions[owner]
		if !marked || r == nil || l.leaks[r.Task] != "" {
			continue
		}
		l.leaks[r.Task] = fmt.Sprintf(
			"its session moved %s itself, with no checks; look at %s, and undo it with: git revert %[2]s",
			l.p.Config.BaseBranch, git.Short(commit))
		l.run.Barred = r.Task + ": " + l.leaks[r.Task]
		if err := l.saveRun(); err != nil {
			return err
		}
	}
	return nil
}

// parseReflogLine reads a commit and the mark of the session that made it, if one did.
func parseReflogLine(line string) (commit string, owner proc.Owner, marked bool) {
	commit, rest, marked := strings.Cut(line, " "+runner.ReflogMark)
	words := strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune(": \n", r) })
	if !marked || len(words) == 0 {
		return "", "", false
	}
	return commit, proc.Owner(words[0]), true
}
