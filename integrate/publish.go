package integrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/config"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// Publisher keeps the remote in step with the records: it fetches base, pushes
// work in review, and opens and follows its pull requests. It starts nothing:
// it hands a task back to the loop by setting its record to queued or todo.
type Publisher struct {
	p      *workspace.Project
	forge  forge.Forge // nil on a host that has no pull requests for us
	events event.Sink
	only   []string

	// These save requests and time waits. Nothing is lost with them.
	watches  map[string]*trackedPR
	kept     map[string]bool   // merged branches that the remote would not delete
	unpaid   map[string]string // the tasks that have no finished work on the remote, with their branch's tip when that was found
	mergedOn string            // base as it was before our last merge
}

// Progress is what a pass came to.
type Progress struct {
	Surveyed bool // every task that has work on the remote has a record
	Changed  bool // something was done, so the next pass may find more to do
	Waiting  bool // for the forge, and not for a person
}

// OpenForge opens the remote's forge. It is nil if the mode needs none, or the host is not a known forge.
func OpenForge(ctx context.Context, p *workspace.Project) (forge.Forge, error) {
	if p.Config.Integration != config.ModePR {
		return nil, nil
	}
	f, err := hosts.Open(ctx, forge.Options{RemoteURL: p.RemoteURL, Kind: p.Config.Forge, MaxRetries: p.Config.IntegrationMaxRetries})
	if errors.Is(err, forge.ErrUnknownHost) {
		return nil, nil
	}
	return f, err
}

// NewPublisher makes the publisher of a project whose base is on a remote. only names the tasks to follow, or is empty for all.
func NewPublisher(ctx context.Context, p *workspace.Project, only []string, events event.Sink) (*Publisher, error) {
	f, err := OpenForge(ctx, p)
	return &Publisher{p: p, forge: f, events: events, only: only, watches: map[string]*trackedPR{}, kept: map[string]bool{}, unpaid: map[string]string{}}, err
}

// syncRound is one look at the remote.
type syncRound struct {
	*Publisher
	Progress
	base    workspace.Snapshot
	records map[string]*store.Record
	tips    map[string]string // the remote's branches, by task
	quick   bool
	errs    error // those of single tasks
}

// Sync makes one pass. What it could not do is left for the next, unless the
// error is a Halt. A quick pass does not ask again about pull requests that it has just read.
func (u *Publisher) Sync(ctx context.Context, quick bool) (Progress, error) {
	if u.p.Config.Integration != config.ModePR {
		return Progress{}, FetchBase(ctx, u.p)
	}
	s := &syncRound{Publisher: u, quick: quick}
	err := s.run(ctx)
	if _, ok := errors.AsType[*forge.LoginError](err); ok {
		err = reaper.Halt{Err: err}
	} else if err == nil {
		err = s.errs
	}
	return s.Progress, err
}

func (s *syncRound) run(ctx context.Context) (err error) {
	if s.tips, err = fetchBranches(ctx, s.p); err != nil {
		return err
	}
	if s.base, err = s.p.Snapshot(); err != nil {
		return err
	}
	if s.records, err = s.p.Records(ctx, nil); err != nil {
		return err
	}
	if err := s.survey(ctx); err != nil {
		return err
	}
	s.Surveyed = true
	var open []*trackedPR
	tasks := s.followed()
	needed, err := s.needed(ctx, tasks)
	if err != nil {
		return err
	}
	for _, t := range tasks { // parents first: a parent's branch must be there before its child's pull request
		r := s.p.Own(s.records[t.ID])
		if r == nil || !r.Of(t) || r.State != backlog.StateReview || (t.Status == backlog.Done) != r.Undo || t.Status.Held() {
			continue
		}
		w := s.watch(t, r)
		w.needed = needed[t.ID]
		if done, err := s.attempt(ctx, w, func() error { return s.update(ctx, w) }); err != nil {
			return err
		} else if done {
			open = append(open, w)
		}
	}
	if !s.Changed && s.p.Config.PRAutoMerge && s.forge != nil {
		if err := s.autoMerge(ctx, tasks, open); err != nil {
			return err
		}
	}
	s.prune(ctx)
	return nil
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

// attempt does something for one task, and returns only an error that concerns
// them all. A task whose own errors go on is given to a person.
func (s *syncRound) attempt(ctx context.Context, w *trackedPR, do func() error) (done bool, err error) {
	err = do()
	if finding, ok := errors.AsType[*reaper.Finding](err); ok {
		err = s.judge(w.record, finding)
	}
	_, down := errors.AsType[*forge.TemporaryError](err)
	_, login := errors.AsType[*forge.LoginError](err)
	_, halt := errors.AsType[reaper.Halt](err)
	switch {
	case err == nil:
		w.failures = 0
		return true, nil
	case errors.Is(err, store.ErrStale):
		s.Changed = true
		return false, nil
	case down || login || halt || errors.Is(err, errUnreachable) || ctx.Err() != nil:
		return false, err
	}
	const tries = 8 // about half a minute
	if w.failures++; w.failures < tries {
		s.errs = errors.Join(s.errs, fmt.Errorf("%s: %w", w.task.ID, err))
		return false, nil
	}
	w.failures = 0
	return s.attempt(ctx, w, func() error { return reaper.Find(store.Refused, text.Line(err.Error())) })
}

// update takes the one step that a task in review needs.
func (s *syncRound) update(ctx context.Context, w *trackedPR) error {
	if err := s.look(ctx, w); err != nil {
		return err
	}
	switch r := w.record; w.upkeep() {
	case finish:
		return s.finish(ctx, w)
	case abandon:
		if w.deleted {
			return reaper.Find(store.Closed, "its branch was deleted on "+s.p.Config.Remote+" without being merged"+offerAgain(w.task))
		}
		return reaper.Find(store.Closed, closedReason(w.task))
	case take:
		return s.take(ctx, w)
	case rebuild:
		switch {
		case w.edited:
			return s.requeue(w, "its task file has changed")
		case w.inherited:
			return s.requeue(w, "the forge's checks failed on what it was built on, and that has moved")
		case w.conflicts:
			return s.requeue(w, "it no longer merges cleanly into "+r.Base)
		}
		return s.requeue(w, "what it was built on has moved")
	case publish:
		return s.publish(ctx, w)
	case repair:
		return w.finding()
	case rest:
	}
	return nil
}

func closedReason(t *backlog.Task) string {
	return "its pull request was closed without being merged" + offerAgain(t)
}

func offerAgain(t *backlog.Task) string {
	return "; to offer the same work again, type: autobuild approve " + text.Quote(t.ID)
}

func mergedElsewhere(pr forge.PR, r *store.Record, t *backlog.Task) string {
	return fmt.Sprintf("its pull request was merged into %s, not %s; once that work is on %[2]s, set status: done in %s", text.Line(pr.Base), r.Base, t.Path)
}

func (s *syncRound) save(r *store.Record) error {
	s.Changed = true
	return s.p.Append(r, store.Verdict)
}

// requeue has the merge queue build, check and offer a task's work again.
func (s *syncRound) requeue(w *trackedPR, why string) error {
	w.record.Set(backlog.StateQueued, store.Complete, "")
	if err := s.save(w.record); err != nil {
		return err
	}
	crash.Point("pr-requeued")
	s.events.Say(event.Note, w.task.ID, why+", so it is merged and checked again")
	return nil
}

func (s *syncRound) judge(r *store.Record, f *reaper.Finding) error {
	reaper.Judge(r, *f, s.p.Config)
	if err := s.save(r); err != nil {
		return err
	}
	crash.Point("pr-judged")
	s.events.Emit(reaper.Announcement(r, s.p.Config))
	return nil
}

// publish pushes a task's branch, opens or updates its pull request, and
// replies. The record is written last, since each of those can be repeated.
func (s *syncRound) publish(ctx context.Context, w *trackedPR) error {
	r, branch := w.record, store.Branch(w.task.ID)
	if pr, err := s.ended(ctx, r); err != nil {
		return err
	} else if pr.Number != 0 {
		r.PR.Number, r.PR.URL, r.PR.Base = pr.Number, pr.URL, pr.Base
		return s.save(r) // the next pass acts on how it ended
	}
	if s.tips[r.Task] != r.Work {
		if err := s.pushWork(ctx, r); err != nil {
			return err
		}
		crash.Point("branch-pushed")
	}
	next := r.PR
	next.Pushed, next.Fork, next.Base, next.Sessions, next.Time = r.Work, r.Fork, w.target, r.Sessions, time.Now().UTC()
	message := "pushed " + branch + "; " + s.p.Config.Remote + " is no forge that autobuild knows, so open the pull request yourself, against " + w.target
	if s.forge != nil {
		pr, err := s.open(ctx, w)
		if err != nil {
			return err
		}
		next.Number, next.URL, message = pr.Number, pr.URL, "opened "+pr.URL
		if r.PR.Number != 0 {
			message = "updated " + pr.URL + ", against " + w.target
		}
	}
	r.PR = next
	r.Set(backlog.StateReview, "", "")
	s.events.Say(event.InReview, r.Task, message)
	return s.save(r)
}

// ended finds a pull request for work that is already pushed, which the record
// does not know of and which a person has closed or merged. It is zero if there is none.
func (s *syncRound) ended(ctx context.Context, r *store.Record) (forge.PR, error) {
	if s.forge == nil || r.PR.Number != 0 {
		return forge.PR{}, nil
	}
	pr, err := s.forge.FindPR(ctx, store.Branch(r.Task))
	if err == nil && pr.State != forge.StateOpen && pr.Number > r.PR.Closed &&
		(readMark(pr.Body).Work == r.Work || pr.HeadSHA == r.Work || r.PR.Pushed != "" && pr.HeadSHA == r.PR.Pushed) {
		return pr, nil
	} else if errors.Is(err, forge.ErrNotFound) {
		err = nil
	}
	return forge.PR{}, err
}

// open makes a task's pull request say what its record says.
func (s *syncRound) open(ctx context.Context, w *trackedPR) (pr forge.PR, err error) {
	r, branch := w.record, store.Branch(w.task.ID)
	d, err := s.describe(w)
	if err != nil {
		return pr, err
	}
	if pr = w.pr; r.PR.Number == 0 {
		pr, err = s.forge.CreatePR(ctx, forge.NewPR{Head: branch, Base: w.target, Title: d.title, Body: d.facts + d.story, Draft: s.p.Config.PRDraft})
		if err != nil {
			return pr, err
		}
		crash.Point("pr-opened")
	}
	var edit forge.Edit
	if pr.Base != w.target && (r.PR.Base != w.target || r.PR.Number == 0) {
		edit.Base = w.target
	}
	if body := withFacts(pr.Body, d.facts); body != pr.Body && len(body) <= s.forge.BodyLimit() {
		edit.Body = body
	}
	if edit != (forge.Edit{}) {
		if err := s.forge.EditPR(ctx, pr.Number, edit); err != nil {
			return pr, err
		}
		crash.Point("pr-edited")
	}
	if r.PR.Number != 0 && r.Sessions != r.PR.Sessions {
		err = s.forge.Comment(ctx, pr.Number, reply(r))
		crash.Point("pr-replied")
	}
	return pr, err
}

// finish deals with a pull request that the forge says is merged, while base as it was fetched does not.
func (s *syncRound) finish(ctx context.Context, w *trackedPR) error {
	r := w.record
	if w.pr.Base != r.Base {
		return reaper.Find(store.Closed, mergedElsewhere(w.pr, r, w.task))
	}
	if moved, err := s.baseMoved(ctx); moved || err != nil {
		return err
	} else if s.base.Base == s.mergedOn {
		return errLagging
	}
	s.Changed = true
	s.events.Say(event.Waiting, r.Task, "was merged into "+r.Base+", and has been reverted since")
	return recordDone(ctx, s.p, []*store.Record{r})
}

var errLagging = fmt.Errorf("%w: it does not show the last merge yet", errUnreachable)

// baseMoved fetches base again. If it has moved, the pass is out of date.
func (s *syncRound) baseMoved(ctx context.Context) (bool, error) {
	if err := FetchBase(ctx, s.p); err != nil {
		return false, fmt.Errorf("%w: %w", errUnreachable, err)
	}
	tip, err := s.p.Repo.Resolve(s.p.BaseRef())
	s.Changed = s.Changed || tip != s.base.Base
	return tip != s.base.Base, err
}
