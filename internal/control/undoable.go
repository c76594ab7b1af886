package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// revertsOf lists what an undo must take back of a task, oldest first. There is at least one, or an error.
func revertsOf(
	ctx context.Context, p *workspace.Project, base workspace.Snapshot, row status.Row,
) (reverts []store.Revert, err error) {
	if err := checkUndoable(p, row); err != nil {
		return nil, err
	}
	row, err = settled(ctx, p, row)
	if err != nil {
		return nil, err
	}
	if err := checkBranchIsFree(ctx, p, base, row); err != nil {
		return nil, err
	}
	landings, err := landingsOf(ctx, p, base, row)
	if err != nil {
		return nil, err
	}
	exact, err := status.AreExact(p, row.ID, landings)
	if err != nil {
		return nil, err
	}
	if !exact {
		return nil, workspace.Refuse("autobuild did not land %s on %s, or this clone cannot tell its commits "+
			"from other work, so revert them yourself", row.ID, p.Config.BaseBranch)
	}
	for _, l := range landings {
		count, err := p.Repo.Run(ctx, "rev-list", "--count", l.Onto, "--")
		if err != nil {
			return nil, err
		}
		depth, _ := strconv.Atoi(strings.TrimSpace(count)) // git writes a number
		reverts = append(reverts, store.Revert{Task: row.ID, Onto: l.Onto, Landed: l.Landed, Depth: depth})
	}
	return reverts, nil
}

func checkUndoable(p *workspace.Project, row status.Row) error {
	switch {
	case row.Task.Status != backlog.Done:
		return wrongState(row, "undo")
	case row.Task.ClosedByHand():
		return workspace.Refuse("%s was closed by hand, so nothing landed; "+
			"to open it again, set status: todo in %s and commit it", row.ID, row.Task.Path)
	case p.Tasks.Tool.Finished(row.Task.Path):
		return workspace.Refuse("%s is filed as completed; move it back to %s and commit that first",
			row.Task.Path, p.Config.TasksDir)
	}
	return nil
}

// checkBranchIsFree refuses a revert while a person has work on the task's branch, or is in its way there.
func checkBranchIsFree(ctx context.Context, p *workspace.Project, base workspace.Snapshot, row status.Row) error {
	opening := p.OpeningOn(p.Config.BaseBranch, row.ID)
	newCommits, err := p.NewCommits(ctx, opening)
	if err != nil {
		return err
	}
	if newCommits != "" {
		return workspace.Refuse("%s has commits of yours in %s; have them picked up first with: autobuild reap",
			row.ID, opening.Dir)
	}
	r := cmp.Or(row.Record, &store.Record{Task: row.ID})
	tip, err := p.Repo.Resolve(r.BranchRef())
	if tip == "" || p.Config.Integration == config.ModeAutoMerge || err != nil {
		return err
	}
	commit, commitErr := p.Repo.ReadCommit(tip)
	isMerged, mergedErr := p.Repo.Contains(ctx, base.Base, tip)
	theirs, theirsErr := p.Pool.CheckedOutElsewhere(ctx)
	if err := errors.Join(commitErr, mergedErr, theirsErr); err != nil {
		return err
	}
	_, isOurs := store.ParseTrailers(commit.Message)[row.ID]
	isSpent := isOurs || isMerged || row.Amending || tip == r.Stale
	cannotMove := theirs[r.BranchRef()] && opening == nil
	switch {
	case !isSpent:
		return workspace.Refuse("the revert of %s needs the branch %s, which has commits of yours; "+
			"merge those, or rename it: git branch -m %s NAME", row.ID, r.Branch(), text.Quote(r.Branch()))
	case cannotMove && p.Config.Integration == config.ModeBranch:
		return workspace.Refuse("the revert of %s needs the branch %s, which you have checked out; "+
			"switch to another first", row.ID, r.Branch())
	}
	return nil
}

// landingsOf is a done task's landings, oldest first. The record knows them after a rebase. The history also has
// those that were made in another clone.
func landingsOf(
	ctx context.Context, p *workspace.Project, base workspace.Snapshot, row status.Row,
) ([]store.Landing, error) {
	recorded := recordedLandings(row)
	inHistory, err := status.LandingsInHistory(ctx, p, base.Base, row.Task)
	switch {
	case len(inHistory) > len(recorded) || err != nil:
		return inHistory, err
	case len(inHistory) == 0:
		return recorded, nil
	}
	landedAgain, err := p.Repo.Contains(ctx, inHistory[0].Onto, recorded[len(recorded)-1].Landed)
	if landedAgain {
		return inHistory, nil
	}
	return recorded, err
}

// recordedLandings are those that a done task's record tells of, oldest first.
func recordedLandings(row status.Row) []store.Landing {
	r := row.Record
	if r == nil {
		return nil
	}
	if r.Landed == "" || row.Task.Awaits(r.Reopened) {
		return r.Earlier
	}
	return append(slices.Clone(r.Earlier), store.Landing{Onto: r.Onto, Landed: r.Landed})
}
