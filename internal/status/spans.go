package status

import (
	"context"
	"errors"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
)

// LandingsInHistory finds the landings of a task that base has, oldest first: its first since it
// was last open, and each amendment. There are none if the history does not tell where one of them begins.
func LandingsInHistory(
	ctx context.Context, p *workspace.Project, base string, t *backlog.Task,
) ([]store.Landing, error) {
	byTask, err := readLandings(ctx, p, base)
	newest := byTask[t.ID]
	mayBeSquashed := t.Amended != "" || p.Config.Integration == config.ModePR // else it would be a person's own commit
	if mayBeSquashed && err == nil {
		newest, err = newest.completed(ctx, p, base, t)
	}
	if newest.From == "" || err != nil {
		return nil, err
	}
	var all []store.Landing
	for _, l := range append([]landing{newest}, newest.Earlier...) {
		span, err := spanOf(p, l)
		if span.Landed == "" || err != nil {
			return nil, err
		}
		all = append(all, span)
	}
	slices.Reverse(all)
	return all, nil
}

// AreExact reports whether some landings, oldest first, are known to hold all of a task's work and nothing else.
// The merge or squash of a stack of branches, or of a person's own branch, holds more.
func AreExact(p *workspace.Project, task string, landings []store.Landing) (bool, error) {
	if len(landings) == 0 {
		return false, nil
	}
	doneBefore, err := p.DoneAt(landings[0].Onto, task)
	if doneBefore != nil || err != nil { // so an earlier landing is missing
		return false, err
	}
	for _, l := range landings {
		delivers, deliversErr := deliversWork(p, task, l)
		isShared, sharedErr := landsOthers(p, task, l)
		if err := errors.Join(deliversErr, sharedErr); err != nil || !delivers || isShared {
			return false, err
		}
	}
	return true, nil
}

// deliversWork reports whether a landing ends in autobuild's own commit, or in the merge or squash of the task's
// branch, and has the work in it.
func deliversWork(p *workspace.Project, task string, l store.Landing) (bool, error) {
	commit, commitErr := p.Repo.ReadCommit(l.Landed)
	changes, changesErr := p.Changes(l.Onto, l.Landed)
	if err := errors.Join(commitErr, changesErr); err != nil {
		return false, err
	}
	switch {
	case len(changes) == 0:
		return store.ParseTrailers(commit.Message)[task].Grade == store.Unchanged, nil
	case strings.Contains(commit.Message, "\n"+store.TaskTrailer+task+"\n"):
		return true, nil
	case len(commit.Parents) > 1:
		return strings.Contains(commit.Message, store.Branch(task)), nil
	}
	return p.Config.Integration != config.ModeAutoMerge, nil // which leaves no branch to squash
}

// landsOthers reports whether a landing marks another task as done or amended.
func landsOthers(p *workspace.Project, task string, l store.Landing) (bool, error) {
	before, beforeErr := p.Tasks.At(l.Onto)
	after, afterErr := p.Tasks.At(l.Landed)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return false, err
	}
	return slices.ContainsFunc(after.Tasks, func(t *backlog.Task) bool {
		if t.ID == task || t.Status != backlog.Done {
			return false
		}
		i, found := before.Index(t.ID)
		return !found || before.Tasks[i].Status != backlog.Done || before.Tasks[i].Amended != t.Amended
	}), nil
}

// spanOf is the commits between which a landing's work lies, or zero. On a branch for review, the commit with the
// trailer only marks the task done, so it takes a merge to show where the work begins.
func spanOf(p *workspace.Project, l landing) (store.Landing, error) {
	commit, err := p.Repo.ReadCommit(l.Commit)
	if err != nil || len(commit.Parents) == 0 {
		return store.Landing{}, err
	}
	for _, span := range []store.Landing{{Onto: commit.Parents[0], Landed: l.Commit}, {Onto: l.From, Landed: l.To}} {
		changes, err := p.Changes(span.Onto, span.Landed)
		if len(changes) > 0 || l.Grade == store.Unchanged || err != nil {
			return span, err
		}
	}
	return store.Landing{}, nil
}

// isTraced reports whether a landing holds its work. One that was read from the history of a branch that was
// fast-forwarded or rebased is only the commit that marked the task.
func isTraced(p *workspace.Project, l store.Landing) (bool, error) {
	if l.Receipt.Grade == "" || l.Receipt.Grade == store.Unchanged {
		return true, nil
	}
	changes, err := p.Changes(l.Onto, l.Landed)
	return len(changes) > 0, err
}

// findUntraced notes the landings of a task whose diffs would be empty for that reason.
func (d *Detail) findUntraced(p *workspace.Project) error {
	for _, l := range d.Earlier {
		traced, err := isTraced(p, l)
		if err != nil {
			return err
		}
		if !traced {
			d.Untraced = append(d.Untraced, l.Landed)
		}
	}
	if d.State == backlog.StateDone && d.Diff != nil && d.Diff.Files == 0 {
		d.Untraced = append(d.Untraced, d.Diff.To)
		d.Diff = nil
	}
	return nil
}

// MissingDiffs says of each untraced landing how to read its work.
func (d *Detail) MissingDiffs() (lines []string) {
	for _, commit := range d.Untraced {
		lines = append(lines, "its diff, as this clone cannot tell where that begins: git log -p "+git.Short(commit))
	}
	return lines
}
