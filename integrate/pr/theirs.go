package pr

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// This file deals with commits that a person pushes to a task's branch. None is ever dropped.

// overtaken reports whether a push of the work would drop a person's commits from the remote's branch, now at tip.
func (s *syncRound) overtaken(ctx context.Context, w *trackedPR, tip string) (bool, error) {
	r := w.record
	isAllOurs := tip == r.PR.Pushed && r.PR.Theirs == ""
	if tip == "" || tip == r.Work || isAllOurs {
		return false, nil
	}
	if tip != r.PR.Pushed && r.Published() {
		return true, nil // even if they took commits away
	}
	if kept, err := s.p.Repo.Contains(ctx, r.Work, tip); kept || err != nil {
		return false, err
	}
	if landed, err := s.hasLanded(ctx, r, tip); landed || err != nil {
		return false, err
	}
	history, err := s.history(w)
	isUnrecordedPush := slices.ContainsFunc(history, func(h *store.Record) bool {
		return h.State == backlog.StateReview && h.Work == tip
	})
	return r.PR.Theirs != "" || !isUnrecordedPush, err
}

// hasLanded reports whether the remote's branch, at tip, has nothing but the landing that a record amends or reverts.
// That is all that a fresh clone can know of a branch that was squashed and not deleted.
func (s *syncRound) hasLanded(ctx context.Context, r *store.Record, tip string) (bool, error) {
	if !r.FollowsLanding() {
		return false, nil
	}
	landed := r.Landed
	if !r.Undo {
		landed = r.Earlier[len(r.Earlier)-1].Landed
	}
	m, err := s.p.Repo.Merge(ctx, landed, tip, "")
	if err != nil {
		return false, err
	}
	changes, err := s.p.Changes(landed, m.Tree)
	return len(changes) == 0, err
}

// history lists the records that hold work of this task, and not of an earlier one with its id.
func (s *syncRound) history(w *trackedPR) ([]*store.Record, error) {
	all, err := s.p.History(w.task.ID)
	return slices.DeleteFunc(all, func(h *store.Record) bool { return !h.HasWork() || !h.Of(w.task) }), err
}

// isForeign reports whether the remote's branch, at tip, grew from none of the task's work.
func (s *syncRound) isForeign(ctx context.Context, w *trackedPR, tip string) (bool, error) {
	if w.record.PR.Pushed != "" {
		return false, nil
	}
	if w.record.Undo { // what was added to the task's work is no part of its revert
		return true, nil
	}
	history, err := s.history(w)
	for _, h := range history {
		if ours, err := s.p.Repo.Contains(ctx, tip, h.Work); ours || err != nil {
			return false, err
		}
	}
	return true, err
}

// takeCommits makes what a person pushed part of the task's work. From then on the branch is only added to.
func (s *syncRound) takeCommits(ctx context.Context, w *trackedPR) error {
	r := w.record
	ours, theirs := r.Work, s.tips[r.Task]
	foreign, err := s.isForeign(ctx, w, theirs)
	if err != nil {
		return err
	}
	if foreign {
		return s.branchInTheWay(r, "holds other work")
	}
	var merged string
	var conflicts []string
	if !r.Published() { // so they have not seen our latest work
		merged, conflicts, err = s.mergeTheirs(ctx, r, theirs)
		if err != nil {
			return err
		}
	}
	switch {
	case merged != "":
		r.Work = merged
	case r.PR.Pushed == "":
		return s.branchInTheWay(r, "conflicts with this work in "+text.List(conflicts))
	default:
		r.Work, r.Fork = theirs, cmp.Or(r.PR.Fork, s.base.Base)
	}
	r.Keep = append(r.Keep, ours)
	r.OldWork = ours
	r.PR.Pushed, r.PR.Theirs = theirs, theirs
	r.PR.Time = time.Now().UTC()
	if len(conflicts) > 0 && r.Sessions != r.PR.Sessions {
		return redoOnTheirs(r, conflicts)
	}
	return s.requeue(w, "a person pushed "+git.Short(theirs)+" to its branch")
}

// mergeTheirs merges a person's commits with our work. It gives the merge, or else the files in conflict.
func (s *syncRound) mergeTheirs(
	ctx context.Context, r *store.Record, theirs string,
) (commit string, conflicts []string, err error) {
	m, err := s.p.Repo.Merge(ctx, r.Work, theirs, r.PR.Pushed)
	if err != nil || len(m.Conflicts) > 0 {
		return "", m.Conflicts, err
	}
	message := "Merge " + s.p.Config.Remote + "/" + store.Branch(r.Task) + "\n"
	merge := git.Commit{Tree: m.Tree, Parents: []string{r.Work, theirs}, Message: message}
	commit, err = s.p.Repo.Author(ctx).Commit(ctx, merge)
	return commit, nil, err
}

func (s *syncRound) branchInTheWay(r *store.Record, how string) *reaper.Finding {
	const format = "%s already has a branch %s that %s; rename or delete it"
	return reaper.Find(store.Refused, fmt.Sprintf(format, s.p.Config.Remote, store.Branch(r.Task), how))
}

// redoOnTheirs asks a session to bring the last one's work over to a person's commits.
func redoOnTheirs(r *store.Record, conflicts []string) *reaper.Finding {
	reason := "a person pushed commits that conflict with the last session's work in " + text.List(conflicts)
	f := reaper.Find(store.ChangesAsked, reason, conflicts...)
	f.Evidence = "The worktree holds their commits. The last session's work is in commit " + r.OldWork +
		": bring over what is still needed.\n\n" + r.Session.For.Evidence
	return f
}
