package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
)

// isErrand reports whether a session was started to put one thing right, and not to work on the task's criteria.
// What it does not repeat of earlier sessions' word is not thereby taken back.
func isErrand(s store.Session) bool {
	switch s.For.Cause {
	case store.Conflict, store.Markers, store.ChecksFailed, store.CIFailed, store.LeftOut,
		store.TestsWeakened, store.Credential, store.KeyShaped, store.TooLarge:
		return true
	}
	return false
}

// addsToSummary reports whether a session will tell of only a part of the work. Any other is asked to tell of all.
func addsToSummary(s store.Session) bool { return isErrand(s) || s.For.Cause == store.ChangesAsked }

// keepSummary puts back the summary of the work as a whole, ahead of that of a session which did only a part.
// started is the record from before that session.
func keepSummary(r, started *store.Record) {
	whole, part := started.Summary, r.Summary
	tellsOfWork := whole != "" && started.HasWork() && !r.NoChange
	if !addsToSummary(r.Session) || !tellsOfWork || part == whole {
		return
	}
	r.Summary, r.Session.Summary = whole, part
	if !strings.Contains(whole, part) {
		r.Summary = strings.TrimSpace(text.Head(whole, 3*summaryLimit) + "\n\nA later session: " + part)
	}
}

// mayHaveMet reports whether the session may have met the criteria that earlier ones left unmet. If those called
// the work finished, the work or the task must have changed since: merely to stop admitting a gap does not close it.
func (a *attempt) mayHaveMet(ctx context.Context, fork, work string) (bool, error) {
	r, repo := a.record, a.store.Repo
	then := r.Admission
	switch {
	case isErrand(r.Session):
		return false, nil
	case then.Work == "", then.Hash != r.Hash:
		return true, nil
	}
	// Neither newer work from base, nor resolving a conflict with that, is a change to the work.
	unchanged, err := repo.Merge(ctx, fork, then.Work, then.Fork)
	if err != nil {
		return false, err
	}
	changes, err := repo.Diff(unchanged.Tree, work)
	tasks := store.NewTaskReader(repo, a.pool.Config())
	isNew := func(c git.Change) bool { return !tasks.Holds(c.Path) && !slices.Contains(unchanged.Conflicts, c.Path) }
	return slices.ContainsFunc(changes, isNew), err
}

// noteAdmissions adds a result's unmet criteria and assumptions to a record that says how its session ended.
// res is nil if it left no result.
func noteAdmissions(r *store.Record, res *result, mayHaveMet bool) {
	res = cmp.Or(res, &result{})
	r.Assumptions = addStatements(r.Assumptions, res.assumptions...)
	if r.Cause.Finished() && mayHaveMet {
		r.Admission = store.Admission{}
		if res.listsUnmet { // else it has said nothing of what a person let pass, and was not asked to meet that
			r.Waived = slices.DeleteFunc(r.Waived, func(c string) bool { return !slices.Contains(res.unmet, c) })
		}
		r.Unmet = slices.DeleteFunc(r.Unmet, func(c string) bool { return !slices.Contains(r.Waived, c) })
	}
	r.Unmet = addStatements(r.Unmet, res.unmet...)
	if r.Cause.Finished() && len(r.Unmet) > 0 {
		r.Admission = store.Admission{Fork: r.Fork, Work: r.Work, Hash: r.Hash}
	}
}
