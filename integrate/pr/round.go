package pr

import (
	"context"
	"errors"
	"fmt"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/internal/crash"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// syncRound is one look at the remote, and the steps that follow from it.
type syncRound struct {
	*Strategy
	integrate.Progress

	p          *workspace.Project
	quick      bool
	base       workspace.Snapshot
	records    map[string]*store.Record
	tips       map[string]string // the remote's branches, by task
	taskErrors error             // those that concern single tasks
}

func (s *syncRound) run(ctx context.Context) error {
	if err := s.read(ctx); err != nil {
		return err
	}
	if err := s.adoptRemoteWork(ctx); err != nil {
		return err
	}
	s.Surveyed = true
	tasks := s.followed()
	open, err := s.updateAll(ctx, tasks)
	if err != nil {
		return err
	}
	if !s.Changed && s.p.Config.PRAutoMerge && s.forge != nil {
		if err := s.autoMerge(ctx, tasks, open); err != nil {
			return err
		}
	}
	s.deleteMergedBranches(ctx)
	return nil
}

// read fetches from the remote, and reads base and the records.
func (s *syncRound) read(ctx context.Context) (err error) {
	s.tips, err = integrate.FetchTaskBranches(ctx, s.p)
	if err != nil {
		return err
	}
	s.base, err = s.p.Snapshot()
	if err != nil {
		return err
	}
	s.records, err = s.p.Records(ctx, nil)
	return err
}

// record is a task's record, if it has one for this base.
func (s *syncRound) record(task string) *store.Record { return s.p.Own(s.records[task]) }

// dependencies are the tasks that a task names in depends_on.
func (s *syncRound) dependencies(task string) (tasks []*backlog.Task) {
	i, found := s.base.Index(task)
	if !found {
		return nil
	}
	for _, d := range s.base.Dependencies(i) {
		tasks = append(tasks, s.base.Tasks[d])
	}
	return tasks
}

// followed lists the tasks that this run is about, dependencies first.
func (s *syncRound) followed() (tasks []*backlog.Task) {
	roots, _ := s.base.Find(s.only...) // one that has been deleted since is not wanted
	for i, t := range s.base.Tasks {
		if len(s.only) == 0 && s.records[t.ID] != nil {
			roots = append(roots, i)
		}
	}
	s.base.Order(roots)
	for _, i := range s.base.Needs(roots...) {
		tasks = append(tasks, s.base.Tasks[i])
	}
	return tasks
}

// updateAll updates each task in review, and returns those for which that went well.
// Parents come first, since a parent's branch must be there before its child's pull request.
func (s *syncRound) updateAll(ctx context.Context, tasks []*backlog.Task) (open []*trackedPR, err error) {
	needed, err := s.neededUpToDate(ctx, tasks)
	if err != nil {
		return nil, err
	}
	for _, t := range tasks {
		r := s.record(t.ID)
		if !isInReview(t, r) {
			continue
		}
		w := s.track(t, r)
		w.needed = needed[t.ID]
		updated, err := s.forTask(ctx, w, func() error { return s.update(ctx, w) })
		if err != nil {
			return nil, err
		}
		if updated {
			open = append(open, w)
		}
	}
	return open, nil
}

// isInReview reports whether r holds work in review that t still wants.
func isInReview(t *backlog.Task, r *store.Record) bool {
	if r == nil || !r.Of(t) || r.State != backlog.StateReview {
		return false
	}
	return r.WantedBy(t)
}

// forTask does something for one task, and returns only an error that concerns
// them all. A task whose own errors go on is given to a person.
func (s *syncRound) forTask(ctx context.Context, w *trackedPR, do func() error) (done bool, err error) {
	err = do()
	if finding, ok := errors.AsType[*reaper.Finding](err); ok {
		err = s.judge(w.record, finding)
	}
	switch {
	case err == nil:
		w.failures = 0
		return true, nil
	case errors.Is(err, store.ErrStale):
		s.Changed = true
		return false, nil
	case concernsAllTasks(err) || ctx.Err() != nil:
		return false, err
	}
	const tries = 8 // about half a minute
	w.failures++
	if w.failures < tries {
		s.taskErrors = errors.Join(s.taskErrors, fmt.Errorf("%s: %w", w.task.ID, err))
		return false, nil
	}
	w.failures = 0
	return s.forTask(ctx, w, func() error { return reaper.Find(store.Refused, text.Line(err.Error())) })
}

func concernsAllTasks(err error) bool {
	isDown := is[*forge.TemporaryError](err) || errors.Is(err, integrate.ErrUnreachable)
	return isDown || is[*forge.LoginError](err) || is[reaper.Halt](err)
}

func (s *syncRound) save(r *store.Record) error {
	s.Changed = true
	return s.p.Append(r, store.Verdict)
}

func (s *syncRound) judge(r *store.Record, f *reaper.Finding) error {
	f.Opened = s.p.PersonHas(r.Task)
	reaper.Judge(r, *f, s.p.Config)
	if err := s.save(r); err != nil {
		return err
	}
	crash.Point("pr-judged")
	s.Events.Emit(reaper.Announcement(r, s.p.Config))
	return nil
}

var errLagging = fmt.Errorf("%w: it does not show the last merge yet", integrate.ErrUnreachable)

// baseMoved fetches base again. If it has moved, the round is out of date.
func (s *syncRound) baseMoved(ctx context.Context) (bool, error) {
	if err := integrate.FetchBase(ctx, s.p); err != nil {
		return false, fmt.Errorf("%w: %w", integrate.ErrUnreachable, err)
	}
	tip, err := s.p.Repo.Resolve(s.p.BaseRef())
	moved := tip != s.base.Base
	s.Changed = s.Changed || moved
	return moved, err
}
