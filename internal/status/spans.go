package status

import (
	"context"
	"slices"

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
	doneBefore, err := p.DoneAt(all[0].Onto, t.ID)
	if doneBefore != nil || err != nil { // so an earlier landing is missing
		return nil, err
	}
	return all, nil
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

// AllTraced reports whether each of some landings holds its work. One that was read from the history of a branch
// that was fast-forwarded or rebased is only the commit that marked the task.
func AllTraced(p *workspace.Project, landings []store.Landing) (bool, error) {
	for _, l := range landings {
		if l.Receipt.Grade == "" || l.Receipt.Grade == store.Unchanged {
			continue
		}
		changes, err := p.Changes(l.Onto, l.Landed)
		if len(changes) == 0 || err != nil {
			return false, err
		}
	}
	return true, nil
}

// findUntraced notes the landings of a task whose diffs would be empty for that reason.
func (d *Detail) findUntraced(p *workspace.Project) error {
	for _, l := range d.Earlier {
		traced, err := AllTraced(p, []store.Landing{l})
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
