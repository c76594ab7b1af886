package integrate

import (
	"context"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// This file is about stacks: tasks that are built on work which is still in review.

// ParentsInReview lists the records of the tasks in review that a task
// depends on, less those that another of them stands on.
func ParentsInReview(
	ctx context.Context, p *workspace.Project, base workspace.Snapshot, task string,
) (parents []*store.Record, err error) {
	i, found := base.Index(task)
	if !found {
		return nil, nil
	}
	if base.Tasks[i].Status == backlog.Done { // what follows a landing is built on base, or on other undos
		return undosInReview(ctx, p, base, task)
	}
	for _, d := range base.Dependencies(i) {
		if base.Tasks[d].Status == backlog.Done {
			continue
		}
		r, err := p.Record(base.Tasks[d].ID)
		if err != nil {
			return nil, err
		}
		if p.Own(r) != nil && r.Landed != "" && r.State != backlog.StateDone {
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

// ServesAlone reports whether a parent's commit has all that a task needs
// of base: its file, and the finished tasks that it names.
func ServesAlone(p *workspace.Project, base workspace.Snapshot, task, commit string) (bool, error) {
	i, _ := base.Index(task) // it has a parent, so it is there
	for _, j := range append(base.Dependencies(i), i) {
		t := base.Tasks[j]
		if j != i && t.Status != backlog.Done {
			continue
		}
		onBase, err := p.Repo.Lookup(base.Base, t.Path)
		if err != nil {
			return false, err
		}
		inParent, err := p.Repo.Lookup(commit, t.Path)
		if onBase != inParent || err != nil {
			return false, err
		}
	}
	return true, nil
}

// join merges work in review into onto. The commit is dated as that
// work is, so that the same merge is the same commit each time.
func join(ctx context.Context, repo *git.Repo, onto string, r *store.Record) (string, error) {
	m, err := repo.Merge(ctx, onto, r.Landed, "")
	if err != nil {
		return "", err
	}
	if len(m.Conflicts) > 0 {
		reason := "it builds on " + r.Task + ", which conflicts with the rest of what it needs in " +
			text.List(m.Conflicts) + "; merge those first"
		return "", reaper.Find(store.GaveUp, reason, m.Conflicts...)
	}
	if contains, err := repo.Contains(ctx, r.Landed, onto); contains || err != nil {
		return r.Landed, err
	}
	date, err := repo.Run(ctx, "log", "-1", "--format=%cI", r.Landed, "--")
	if err != nil {
		return "", err
	}
	merge := git.Commit{Tree: m.Tree, Parents: []string{onto, r.Landed}, Message: "Merge " + r.Branch() + "\n"}
	return repo.Author(ctx).At(date).Commit(ctx, merge)
}
