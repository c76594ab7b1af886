package integrate

import (
	"context"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// This file is about undos. One takes back its own task, and each task that it needs gone and finds still there.
// So no order of landings, failures and kills can revert a task from under those that were to go first.

// Apply merges a record's work into onto.
func Apply(ctx context.Context, p *workspace.Project, r *store.Record, onto string) (git.Merge, error) {
	addedTo := r.PR.Theirs != "" // by a person, whose commits only Work has
	if !r.Undo || len(r.Reverts) == 0 || addedTo {
		return p.Repo.Merge(ctx, onto, r.Work, r.Fork)
	}
	others, err := AlsoUndone(p, r, onto)
	if err != nil {
		return git.Merge{}, err
	}
	if err := checkNoneIsClosed(p, others); err != nil {
		return git.Merge{}, err
	}
	var m git.Merge
	for _, revert := range r.Reverts {
		isDue := slices.ContainsFunc(others, func(t *backlog.Task) bool { return t.ID == revert.Task })
		if revert.Task != r.Task && !isDue {
			continue
		}
		m, err = takeBack(ctx, p, onto, revert)
		if len(m.Conflicts) > 0 || err != nil {
			return m, err
		}
		onto, err = p.Repo.WriteCommit(git.Commit{Tree: m.Tree, Parents: []string{onto}, Message: "Undo\n"})
		if err != nil {
			return m, err
		}
	}
	return m, nil
}

// checkNoneIsClosed returns a *reaper.Finding if a person has turned down the revert of one of some tasks.
func checkNoneIsClosed(p *workspace.Project, tasks []*backlog.Task) error {
	for _, t := range tasks {
		r, err := p.Record(t.ID)
		if err != nil {
			return err
		}
		if p.Own(r) != nil && r.Cause == store.Closed {
			return reaper.Find(store.Closed, "it needs the revert of "+t.ID+", which was turned down")
		}
	}
	return nil
}

// takeBack merges the opposite of a landing into onto, and leaves the task files alone.
func takeBack(ctx context.Context, p *workspace.Project, onto string, revert store.Revert) (git.Merge, error) {
	opposite, err := Opposite(p.Repo, revert)
	if err != nil {
		return git.Merge{}, err
	}
	m, err := p.Repo.Merge(ctx, onto, opposite, revert.Landed)
	if err != nil {
		return m, err
	}
	m.Conflicts, m.Tree, err = p.Tasks.KeepTasks(onto, m)
	return m, err
}

// Opposite makes a commit on top of a landing that restores the tree from before.
func Opposite(repo *git.Repo, revert store.Revert) (string, error) {
	before, err := repo.ReadCommit(revert.Onto)
	if err != nil {
		return "", err
	}
	message := "Undo " + revert.Task + "\n"
	return repo.WriteCommit(git.Commit{Tree: before.Tree, Parents: []string{revert.Landed}, Message: message})
}

// AlsoUndone lists the other tasks that a record's undo takes back when it is built on onto.
func AlsoUndone(p *workspace.Project, r *store.Record, onto string) (tasks []*backlog.Task, err error) {
	if !r.Undo {
		return nil, nil
	}
	for _, id := range r.UndoNeeds() {
		t, err := p.DoneAt(onto, id)
		if err != nil {
			return nil, err
		}
		if t != nil {
			tasks = append(tasks, t)
		}
	}
	return tasks, nil
}

// undoMessage is that of the commit which reverts a task, and any others with it.
func undoMessage(c config.Config, t *backlog.Task, others []*backlog.Task) string {
	message := Message(c, t, true)
	if len(others) > 0 {
		message = strings.Replace(message, "\n", " and "+text.Count(len(others), "other task")+"\n", 1)
	}
	for _, other := range others {
		message += store.UndoTrailer + other.ID + "\n"
	}
	return message
}

// UndosAhead lists the records of the undos that must be merged before r's, and have yet to be.
func UndosAhead(p *workspace.Project, base workspace.Snapshot, r *store.Record) (ahead []*store.Record, err error) {
	for _, id := range r.UndoNeeds() {
		other, err := p.Record(id)
		if err != nil {
			return nil, err
		}
		t := base.Task(id)
		if t != nil && t.Status == backlog.Done && p.Own(other) != nil && other.Undo {
			ahead = append(ahead, other)
		}
	}
	return ahead, nil
}

// undosInReview is ParentsInReview for a task's undo, if it has one. In those records, Landed is the revert.
func undosInReview(
	ctx context.Context, p *workspace.Project, base workspace.Snapshot, task string,
) ([]*store.Record, error) {
	r, err := p.Record(task)
	if p.Own(r) == nil || !r.Undo {
		return nil, err
	}
	ahead, err := UndosAhead(p, base, r)
	if err != nil {
		return nil, err
	}
	ahead = slices.DeleteFunc(ahead, func(other *store.Record) bool { return other.State != backlog.StateReview })
	for _, other := range ahead {
		other.Landed = other.Work
	}
	return topmost(ctx, p.Repo, ahead)
}

// CheckFoundation returns a *reaper.Finding if work was built on a task that had landed, and that onto has lost since.
// A task that has landed itself stays as it is, and so may be amended.
func CheckFoundation(
	ctx context.Context, p *workspace.Project, base workspace.Snapshot, r *store.Record, onto string,
) error {
	if r.FollowsLanding() || r.Fork == "" || r.Fork == onto {
		return nil
	}
	i, _ := base.Index(r.Task) // the caller has found it
	for _, d := range base.Dependencies(i) {
		lost, err := isLost(p, base.Tasks[d], r.Fork, onto)
		if lost && err == nil {
			lost, err = p.Repo.Contains(ctx, base.Base, r.Fork) // else it was only in review
		}
		if err != nil {
			return err
		}
		if lost {
			return reaper.Find(store.Unfounded, "its work was built on "+base.Tasks[d].ID+", which has been reverted")
		}
	}
	return nil
}

// isLost reports whether a task is done in one commit, and not in a later one.
func isLost(p *workspace.Project, t *backlog.Task, earlier, later string) (bool, error) {
	fileThen, err := p.Repo.Lookup(earlier, t.Path)
	if err != nil {
		return false, err
	}
	fileNow, err := p.Repo.Lookup(later, t.Path)
	if fileNow == fileThen || err != nil {
		return false, err
	}
	done, err := p.DoneAt(later, t.ID)
	if done != nil || err != nil {
		return false, err
	}
	done, err = p.DoneAt(earlier, t.ID)
	return done != nil, err
}
