package integrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// trackedPR is what is known of a task in review. It lasts as long as the task's work stays the same.
type trackedPR struct {
	pull
	task   *backlog.Task
	record *store.Record
	work   string

	stackOf  string // the commits from which stack was worked out
	pr       forge.PR
	failed   []forge.Check
	unseen   []forge.Feedback
	read     time.Time // when the forge was asked
	recalled bool      // in an earlier pass
	failures int       // in a row
}

func (s *syncRound) watch(t *backlog.Task, r *store.Record) *trackedPR {
	w := s.watches[t.ID]
	if w == nil || w.work != r.Work || w.pr.Number != 0 && w.pr.Number != r.PR.Number {
		w = &trackedPR{work: r.Work}
		s.watches[t.ID] = w
	}
	w.task, w.record = t, r
	return w
}

// needed marks the tasks below a task in review whose one parent lacks something that it needs of base.
// Until they are up to date, no branch shows that task's diff alone.
func (s *syncRound) needed(ctx context.Context, tasks []*backlog.Task) (map[string]bool, error) {
	needed := map[string]bool{}
	for _, t := range tasks {
		if r := s.p.Own(s.records[t.ID]); r == nil || r.State != backlog.StateReview {
			continue
		}
		parents, err := parentsInReview(ctx, s.p, s.base, t.ID)
		enough := len(parents) != 1
		if !enough && err == nil {
			enough, err = servesAlone(s.p, s.base, t.ID, parents[0].Landed)
		}
		if err != nil {
			return nil, err
		} else if i, _ := s.base.Index(t.ID); !enough {
			for _, j := range s.base.Needs(s.base.Dependencies(i)...) {
				needed[s.base.Tasks[j].ID] = true
			}
		}
	}
	return needed, nil
}

// look gathers the facts.
func (s *syncRound) look(ctx context.Context, w *trackedPR) (err error) {
	r, tip := w.record, s.tips[w.task.ID]
	w.undo, w.edited, w.pushed = r.Undo, !r.Undo && r.Hash != w.task.Hash, r.PR.Time
	w.needs, w.unready = nil, false
	i, _ := s.base.Index(r.Task)
	for _, d := range s.base.Dependencies(i) {
		if t := s.base.Tasks[d]; t.Status != backlog.Done {
			parent := s.p.Own(s.records[t.ID])
			w.needs = append(w.needs, t.ID)
			w.unready = w.unready || parent == nil || parent.State != backlog.StateReview || !parent.Published()
		}
	}
	if w.overtaken, err = s.overtaken(ctx, w, tip); err != nil {
		return err
	}
	if !w.unready {
		if err := s.measure(ctx, w); err != nil {
			return err
		}
	}
	w.deleted = tip == "" && r.Published() && r.PR.Base != ""
	w.published = r.Published() && r.PR.Base == w.target && r.PR.Sessions == r.Sessions && (s.forge == nil || r.PR.Number != 0)
	if s.forge == nil || r.PR.Number == 0 {
		return nil
	}
	const fresh = 15 * time.Second
	if w.recalled = s.quick && w.published && !w.deleted && time.Since(w.read) < fresh && w.upkeep() == rest; w.recalled {
		return nil
	}
	return s.ask(ctx, w)
}

// measure works out how a task's work stands to base and to its parents.
func (s *syncRound) measure(ctx context.Context, w *trackedPR) error {
	r, repo, base := w.record, s.p.Repo, s.base.Base
	parents, err := parentsInReview(ctx, s.p, s.base, r.Task)
	if err != nil {
		return err
	}
	below := []string{base}
	for _, parent := range parents {
		below = append(below, parent.Landed)
	}
	key := r.Fork + strings.Join(below, "")
	if key == w.stackOf {
		return nil
	}
	lacks := func(commit, ancestor string) bool {
		contains, failure := repo.Contains(ctx, commit, ancestor)
		err = errors.Join(err, failure)
		return !contains
	}
	st := stack{target: r.Base, behind: lacks(r.Work, base)}
	if len(parents) > 0 {
		// Merges are left out, since one that joins the parents is in none of them.
		stray, failure := repo.Run(ctx, slices.Concat([]string{"rev-list", "--no-merges", "-1", r.Fork, "--not"}, below, []string{"--"})...)
		st.adrift = stray != "" || slices.ContainsFunc(below[1:], func(parent string) bool { return lacks(r.Work, parent) })
		err = errors.Join(err, failure)
	} else if st.adrift = lacks(base, r.Fork); st.behind && !st.adrift {
		m, failure := repo.Merge(ctx, base, r.Work, r.Fork)
		st.conflicts, err = len(m.Conflicts) > 0, errors.Join(err, failure)
	}
	if len(parents) == 1 && r.Fork == parents[0].Landed {
		st.target = store.Branch(parents[0].Task)
	}
	if err == nil {
		w.stack, w.stackOf = st, key
	}
	return err
}

// ask reads a pull request and, if it holds the task's work, its checks and reviews.
func (s *syncRound) ask(ctx context.Context, w *trackedPR) (err error) {
	r := w.record
	w.read = time.Time{}
	if w.pr, err = s.forge.PR(ctx, r.PR.Number); err != nil {
		return err
	}
	w.state, w.draft, w.elsewhere = w.pr.State, w.pr.Draft, w.pr.Base != r.Base
	if w.state != forge.StateOpen || !w.published {
		return nil
	}
	ci, err := s.forge.CI(ctx, r.Work)
	if err != nil {
		return err
	}
	feedback, err := s.forge.Feedback(ctx, r.PR.Number)
	if err != nil {
		return err
	}
	if ci, err = s.blame(ctx, w, ci); err != nil {
		return err
	}
	if ci.State != w.ci {
		w.refused = time.Time{}
	}
	w.ci, w.failed, w.read = ci.State, ci.Failed, time.Now()
	w.unseen, w.vetoed = sift(feedback, r.PR.Seen)
	w.asked = slices.ContainsFunc(w.unseen, func(f forge.Feedback) bool { return f.AsksChanges })
	return nil
}

// blame takes out of ci the checks that also fail on the commit that the work
// stands on, since no session on this task should pay for those.
func (s *syncRound) blame(ctx context.Context, w *trackedPR, ci forge.CI) (forge.CI, error) {
	r, known := w.record, w.inherited
	if w.inherited = false; ci.State != forge.CIFailed {
		return ci, nil
	}
	below, err := s.forge.CI(ctx, r.Fork)
	if err != nil {
		return ci, err
	}
	if below.State == forge.CIPending && time.Since(r.PR.Time) < time.Duration(s.p.Config.CheckTimeoutSeconds)*time.Second {
		return forge.CI{State: forge.CIPending}, nil
	}
	ci.Failed = slices.DeleteFunc(ci.Failed, func(c forge.Check) bool {
		return slices.ContainsFunc(below.Failed, func(other forge.Check) bool { return other.Name == c.Name })
	})
	if w.inherited = len(ci.Failed) == 0; w.inherited && !known && !w.behind && !s.p.Config.PRAutoMerge {
		s.events.Say(event.Waiting, r.Task, r.PR.URL+" "+inheritedFailure)
	}
	return ci, nil
}

// sift picks what people with write access have said and no session was told
// of, by the record or by our own replies, and reports whether a request for changes stands.
func sift(feedback []forge.Feedback, seen []string) (unseen []forge.Feedback, vetoed bool) {
	seen = slices.Clone(seen)
	for _, f := range feedback {
		switch {
		case !f.Writer:
		case strings.HasPrefix(f.Body, markStart):
			seen = append(seen, readMark(f.Body).Seen...)
		case f.AsksChanges || strings.TrimSpace(f.Body) != "":
			unseen, vetoed = append(unseen, f), vetoed || f.AsksChanges
		}
	}
	return slices.DeleteFunc(unseen, func(f forge.Feedback) bool { return slices.Contains(seen, f.ID) }), vetoed
}

// finding is the brief of a repair session. It notes in the record which feedback that session gets.
func (w *trackedPR) finding() *reaper.Finding {
	const each, all = 8 << 10, 128 << 10
	var reasons, names, reviewers []string
	var evidence strings.Builder
	cause := store.ChangesAsked
	for _, c := range w.failed {
		names = append(names, c.Name)
		fmt.Fprintf(&evidence, "## The check %s failed on %s\n\n%s\n%s\n\n", text.Line(c.Name), git.Short(w.work), text.Head(c.Description, each), c.URL)
	}
	if len(names) > 0 {
		cause, reasons = store.CIFailed, append(reasons, "its pull request fails "+text.List(names)+" on the forge")
	}
	for _, f := range w.unseen {
		if evidence.Len() > all {
			break // the rest are for another round
		}
		where := "wrote"
		if f.Path != "" {
			where = fmt.Sprintf("wrote on %s, line %d", text.Line(f.Path), f.Line)
		} else if f.AsksChanges {
			where = "asks for changes"
		}
		if f.AsksChanges && !slices.Contains(reviewers, f.Author) {
			reviewers = append(reviewers, f.Author)
		}
		fmt.Fprintf(&evidence, "## %s %s\n\n%s\n\n", text.Line(f.Author), where, text.Head(f.Body, each))
		w.record.PR.Seen = append(w.record.PR.Seen, f.ID)
	}
	if w.asked {
		reasons = append(reasons, strings.TrimSuffix("a review asks for changes, by "+text.List(reviewers), ", by "))
	}
	f := reaper.Find(cause, strings.Join(reasons, ", and "))
	f.Evidence, f.Against = text.Plain(evidence.String()), w.work
	return f
}
