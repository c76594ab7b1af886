package scheduler

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate/byhand"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// openedView is all that decides what to do about a task that a person has opened.
type openedView struct {
	opening     store.Opening
	tip, record string
	usable      bool
}

// takeBackIdle hands back the opened tasks in which nothing is new, so that a look at one costs it no night.
func (l *loop) takeBackIdle(ctx context.Context) error {
	for task := range l.p.Openings() {
		desk, err := byhand.Lock(l.p, task, 0)
		if errors.Is(err, store.ErrHeld) {
			continue
		}
		if err != nil {
			return err
		}
		if desk.IsIdle(ctx) {
			desk.HandedBack = true
			err = desk.Save()
		}
		desk.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// waitingTasks tells by id which tasks wait on others.
func (l *loop) waitingTasks() map[string]bool {
	waiting := map[string]bool{}
	allLive := func(string) bool { return true }
	for i, s := range l.p.Standings(l.base.Backlog, l.records, allLive) {
		waiting[l.base.Tasks[i].ID] = s.State == backlog.StateWaiting
	}
	return waiting
}

// viewOpened looks at the opened tasks that no session, gate or merge is at work on. It starts no process.
func (l *loop) viewOpened() map[string]openedView {
	views := map[string]openedView{}
	openings := l.p.Openings()
	if len(openings) == 0 {
		return views
	}
	waiting := l.waitingTasks() // a person's commits for those wait too
	for task, o := range openings {
		r := l.records[task]
		isBusy := l.attempts.has(task) || l.gates.has(task) || l.merging.queued[task] || r.Running() != nil
		if isBusy || l.p.OpeningLock(task).Held() || waiting[task] {
			continue
		}
		view := openedView{opening: *o, usable: o.Usable()}
		view.tip, _ = l.p.Repo.Resolve(o.BranchRef()) // tendOpened reports what git cannot read
		if r != nil {
			view.record = r.ID
		}
		views[task] = view
	}
	return views
}

// openedChanged reports whether a person has committed in an opened worktree, or has made or removed one.
func (l *loop) openedChanged() bool { return !maps.Equal(l.viewOpened(), l.opened) }

// tendOpened picks up what people have committed in opened worktrees, and keeps those in step with work in review.
func (l *loop) tendOpened(ctx context.Context) error {
	views := l.viewOpened()
	for _, task := range slices.Sorted(maps.Keys(views)) {
		if views[task] == l.opened[task] || l.shutdown.stopping {
			continue
		}
		err := l.tend(ctx, task)
		_, refused := errors.AsType[workspace.Refusal](err)
		switch {
		case errors.Is(err, store.ErrStale), errors.Is(err, store.ErrHeld):
			delete(views, task)
			l.again()
		case refused:
			l.Events.Say(event.Warning, task, "your commits stay on its branch: "+err.Error())
		case err != nil:
			return err
		}
		if err := l.refresh(task); err != nil {
			return err
		}
	}
	l.opened = views
	return nil
}

func (l *loop) tend(ctx context.Context, task string) error {
	desk, err := byhand.Lock(l.p, task, 0)
	if err != nil {
		return err
	}
	defer desk.Close()
	if desk.Opening == nil {
		return nil
	}
	if err := l.pickUp(ctx, desk); err != nil {
		return err
	}
	if !desk.Usable() {
		return desk.Remove(ctx)
	}
	r := l.p.Own(l.records[task])
	if r == nil || r.State != backlog.StateReview {
		return nil
	}
	if err := desk.MoveTo(ctx, r.Work); err != nil {
		const format = "its checked work is commit %s, and %s stays behind: %v"
		l.Events.Say(event.Warning, task, fmt.Sprintf(format, git.Short(r.Work), desk.Dir, err))
	}
	return nil
}

func (l *loop) pickUp(ctx context.Context, desk *byhand.Desk) error {
	if _, err := l.catchUp(ctx); err != nil { // the person may just have merged the task
		return err
	}
	t := l.base.Task(desk.Task)
	if t == nil {
		return nil
	}
	r, err := desk.PickUp(ctx, t, l.records[t.ID])
	if r == nil {
		return err
	}
	l.records[t.ID] = r
	if r.State.Failed() {
		l.Events.Emit(reaper.Announcement(r, l.p.Config))
	} else {
		l.Events.Say(event.Note, t.ID, "picked up your commits, up to "+git.Short(desk.Taken))
	}
	return err
}
