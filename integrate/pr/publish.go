package pr

import (
	"context"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/crash"
	"autobuild/internal/event"
)

// publish pushes a task's branch, opens or updates its pull request, and
// replies. The record is written last, since each of those can be repeated.
func (s *syncRound) publish(ctx context.Context, w *trackedPR) error {
	r := w.record
	ended, err := s.endedUnrecorded(ctx, r)
	if err != nil {
		return err
	}
	if ended.Number != 0 {
		r.PR.Number, r.PR.URL, r.PR.Base = ended.Number, ended.URL, ended.Base
		return s.save(r) // the next round acts on how it ended
	}
	if s.tips[r.Task] != r.Work {
		if err := s.pushWork(ctx, r); err != nil {
			return err
		}
		crash.Point("branch-pushed")
	}
	next := r.PR
	next.Pushed, next.Fork = r.Work, r.Fork
	next.Base = w.target
	next.Sessions = r.Sessions
	next.Time = time.Now().UTC()
	if s.forge != nil {
		pr, err := s.openOrEdit(ctx, w)
		if err != nil {
			return err
		}
		next.Number, next.URL = pr.Number, pr.URL
	}
	s.Events.Say(event.InReview, r.Task, s.publishedMessage(r, next))
	r.PR = next
	r.Set(backlog.StateReview, "", "")
	return s.save(r)
}

func (s *syncRound) publishedMessage(r *store.Record, next store.PR) string {
	switch {
	case s.forge == nil:
		return "pushed " + store.Branch(r.Task) + "; " + s.p.Config.Remote +
			" is no forge that autobuild knows, so open the pull request yourself, against " + next.Base
	case r.PR.Number == 0:
		return "opened " + next.URL
	}
	return "updated " + next.URL + ", against " + next.Base
}

// endedUnrecorded finds a pull request for work that is already pushed, which the record
// does not know of and which a person has closed or merged. It is zero if there is none.
func (s *syncRound) endedUnrecorded(ctx context.Context, r *store.Record) (forge.PR, error) {
	if r.PR.Number != 0 {
		return forge.PR{}, nil
	}
	pr, err := Find(ctx, s.forge, store.Branch(r.Task))
	if err != nil || pr.State == forge.StateOpen || pr.Number <= r.PR.Closed {
		return forge.PR{}, err
	}
	holdsWork := readMark(pr.Body).Work == r.Work || pr.HeadSHA == r.Work
	holdsLastPush := r.PR.Pushed != "" && pr.HeadSHA == r.PR.Pushed
	if holdsWork || holdsLastPush {
		return pr, nil
	}
	return forge.PR{}, nil
}

// openOrEdit makes a task's pull request say what its record says.
func (s *syncRound) openOrEdit(ctx context.Context, w *trackedPR) (forge.PR, error) {
	r, pr := w.record, w.pr
	isNew := r.PR.Number == 0
	d, err := s.describe(ctx, w)
	if err != nil {
		return pr, err
	}
	if isNew {
		pr, err = s.forge.CreatePR(ctx, forge.NewPR{
			Head:  store.Branch(r.Task),
			Base:  w.target,
			Title: d.title,
			Body:  d.facts + "\n\n" + d.story,
			Draft: s.p.Config.PRDraft,
		})
		if err != nil {
			return pr, err
		}
		crash.Point("pr-opened")
	}
	var edit forge.Edit
	targetIsNew := isNew || r.PR.Base != w.target // else a person has chosen another, and it stays
	if targetIsNew && pr.Base != w.target {
		edit.Base = w.target
	}
	if isNew && r.Undo && readMark(pr.Body).Work != r.Work { // it was open already, for an amendment that is dropped
		edit.Title = d.title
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
	if !isNew && r.Sessions != r.PR.Sessions {
		err = s.forge.Comment(ctx, pr.Number, reply(r))
		crash.Point("pr-replied")
	}
	return pr, err
}
