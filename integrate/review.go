package integrate

import (
	"context"
	"errors"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// parentsInReview lists the records of the tasks in review that a task depends on, less those that another of them stands on.
func parentsInReview(ctx context.Context, p *workspace.Project, base workspace.Snapshot, task string) (parents []*store.Record, err error) {
	i, ok := base.Index(task)
	if !ok || p.Config.Integration == config.ModeAutoMerge {
		return nil, nil
	}
	for _, d := range base.Dependencies(i) {
		if base.Tasks[d].Status == backlog.Done {
			continue
		}
		r, err := p.Record(base.Tasks[d].ID)
		if err != nil {
			return nil, err
		} else if p.Own(r) != nil && r.Landed != "" {
			parents = append(parents, r)
		}
	}
	return topmost(ctx, p.Repo, parents)
}

// topmost leaves out the records whose delivered work another of them stands on.
func topmost(ctx context.Context, repo *git.Repo, records []*store.Record) ([]*store.Record, error) {
	covered := map[*store.Record]bool{}
	for _, lower := range records {
		for _, upper := range records {
			if upper == lower || covered[lower] {
				continue
			}
			contains, err := repo.Contains(ctx, upper.Landed, lower.Landed)
			if err != nil {
				return nil, err
			}
			covered[lower] = contains
		}
	}
	return slices.DeleteFunc(records, func(r *store.Record) bool { return covered[r] }), nil
}

// Onto is the commit on which a task is built: base, or the work in review
// that it depends on. A *reaper.Finding says that those do not fit together.
func Onto(ctx context.Context, p *workspace.Project, base workspace.Snapshot, task string) (string, error) {
	parents, err := parentsInReview(ctx, p, base, task)
	if len(parents) == 0 || err != nil {
		return base.Base, err
	}
	if len(parents) == 1 {
		if enough, err := servesAlone(p, base, task, parents[0].Landed); enough || err != nil {
			return parents[0].Landed, err
		}
	}
	onto := base.Base
	for _, r := range parents {
		m, err := p.Repo.Merge(ctx, onto, r.Landed, "")
		if err != nil {
			return "", err
		} else if len(m.Conflicts) > 0 {
			reason := "it builds on " + r.Task + ", which conflicts with the rest of what it needs in " + text.List(m.Conflicts) + "; merge those first"
			return "", reaper.Find(store.GaveUp, reason, m.Conflicts...)
		}
		if onto, err = join(ctx, p, onto, r, m.Tree); err != nil {
			return "", err
		}
	}
	return onto, nil
}

// join commits the merge of work in review. It is dated as that work is, so that the same merge is the same commit each time.
func join(ctx context.Context, p *workspace.Project, onto string, r *store.Record, tree string) (string, error) {
	if contains, err := p.Repo.Contains(ctx, r.Landed, onto); contains || err != nil {
		return r.Landed, err
	}
	date, err := p.Repo.Run(ctx, "log", "-1", "--format=%cI", r.Landed, "--")
	if err != nil {
		return "", err
	}
	return p.Repo.Author(ctx).At(date).Commit(ctx, git.Commit{Tree: tree, Parents: []string{onto, r.Landed}, Message: "Merge " + r.Branch() + "\n"})
}

// servesAlone reports whether a parent's commit has all that a task needs of base: its file, and the finished tasks that it names.
func servesAlone(p *workspace.Project, base workspace.Snapshot, task, commit string) (bool, error) {
	i, _ := base.Index(task)
	for _, j := range append(base.Dependencies(i), i) {
		if t := base.Tasks[j]; j == i || t.Status == backlog.Done {
			here, err1 := p.Repo.Lookup(base.Base, t.Path)
			there, err2 := p.Repo.Lookup(commit, t.Path)
			if err := errors.Join(err1, err2); here != there || err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// offer puts checked work on its branch for review. In pr mode, a Publisher takes it from there.
func (q *Queue) offer(ctx context.Context, e *entry) error {
	r, branch := *e.record, e.record.BranchRef()
	tip, err1 := q.p.Repo.Resolve(branch)
	theirs, err2 := q.p.Pool.PeoplesBranches(ctx)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if !r.Undo && tip != e.cand.branchTip {
		return errMoved
	}
	var also []git.Update
	if !theirs[branch] {
		also = append(also, git.Update{Ref: branch, Old: tip, New: e.cand.commit})
	}
	q.announce(event.InReview, e, &r, "passed its checks, and is on the branch "+r.Branch())
	r.Set(backlog.StateReview, "", "")
	r.Keep = append(r.Keep, r.Work, tip)
	r.Work, r.Fork, r.Squash = e.cand.commit, e.cand.onto, false
	r.CommitLeftovers()
	err := q.p.Append(&r, store.Verdict, also...)
	if err != nil && !errors.Is(err, store.ErrStale) {
		if changed, _ := q.branchChanged(e); changed { // if git cannot tell, err says why
			return errMoved
		}
		return err
	}
	*e.record = r
	crash.Point("review-recorded")
	return nil
}
