package control

import (
	"context"
	"errors"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// Amend has a session change a task's work as a sentence says, whether that work has landed, is in review or waits.
func Amend(ctx context.Context, p *workspace.Project, row status.Row, sentence string) error {
	sentence, err := asNote(sentence)
	if err != nil {
		return err
	}
	if sentence == "" {
		return workspace.Refuse(`say what to change, as in: autobuild amend %s "Use the existing HTTP client"`,
			text.Quote(row.ID))
	}
	row, err = settled(ctx, p, row)
	if err != nil {
		return err
	}
	if err := refuseToAmend(p, row); err != nil {
		return err
	}
	return change(p, row, func(r *store.Record) error {
		if row.State == backlog.StateDone {
			if err := reopen(ctx, p, row, r); err != nil {
				return err
			}
		}
		r.Amend(sentence)
		_, err := p.TakeBranch(ctx, r) // a person's commits there are part of what is amended
		return err
	})
}

// settled is a row once its record tells of a landing that no run has seen yet, such as a person's merge.
func settled(ctx context.Context, p *workspace.Project, row status.Row) (status.Row, error) {
	if row.Task.Status != backlog.Done || row.Record == nil || row.Record.State == backlog.StateDone {
		return row, nil
	}
	base, err := p.Snapshot()
	if err != nil {
		return row, err
	}
	if _, err := integrate.Settle(ctx, p, base, []*store.Record{row.Record}); err != nil {
		return row, err
	}
	overview, err := status.Read(ctx, p, false)
	if err != nil {
		return row, err
	}
	return overview.Row(row.ID)
}

// refuseToAmend says what to type instead, if a task has no work that a session could change now.
func refuseToAmend(p *workspace.Project, row status.Row) error {
	r, id := row.Record, text.Quote(row.ID)
	isDone := row.State == backlog.StateDone
	switch {
	case row.State == backlog.StateInvalid, row.Task.Status.Held():
		return wrongState(row, "amend")
	case len(row.Task.Problems) > 0 && isDone && !row.ClosedByHand:
		return workspace.Refuse("%s cannot be amended until its file is mended: %s", row.ID, row.Task.Problems[0])
	case row.ClosedByHand:
		return workspace.Refuse("%s was closed by hand, so it has no work to amend; %s", row.ID, addInstead)
	case r == nil && isDone:
		return nil
	case r == nil, !isDone && r.Sessions == 0 && !r.HasWork() && r.Reopened == "":
		return workspace.Refuse("%s has not started, so it has no work to amend; edit %s and commit it, then type: %s",
			row.ID, row.Task.Path, p.CarryOn())
	case isDone && r.Undo:
		return workspace.Refuse("%s is being reverted; see: autobuild show %s", row.ID, id)
	case !isDone && (r.State == backlog.StateDone || r.FollowsLanding() && !r.WantedBy(row.Task)):
		return workspace.Refuse(`%s was reverted, so it has no work to amend; `+
			`type: autobuild retry %s --note "what to change"`, row.ID, id)
	}
	return nil
}

const addInstead = `make the change a task of its own with: autobuild add "what to change"`

// reopen makes the record of a done task ready for new work.
func reopen(ctx context.Context, p *workspace.Project, row status.Row, r *store.Record) error {
	if err := status.CatchUp(ctx, p, row.Task, r); err != nil {
		return err
	}
	if r.Landed == "" {
		return workspace.Refuse("autobuild did not land %s on %s, so it has no diff to amend; %s",
			row.ID, p.Config.BaseBranch, addInstead)
	}
	r.Hash = row.Task.Hash
	r.Reopen()
	return nil
}

// DropAmendment gives up a change to work that has landed or is in review, which stays as it is.
func DropAmendment(ctx context.Context, p *workspace.Project, row status.Row) error {
	if row.Amending && row.PRURL != "" { // a person may have merged that
		if err := integrate.FetchBase(ctx, p); err != nil {
			return workspace.Refuse("cannot fetch %s from %s: %w", p.Config.BaseBranch, p.Config.Remote, err)
		}
	}
	row, err := settled(ctx, p, row)
	if err != nil {
		return err
	}
	if !row.Amending {
		return workspace.Refuse("%s has no open amendment of work that has landed or is in review; "+
			"see: autobuild show %s", row.ID, text.Quote(row.ID))
	}
	if row.Record.Kind == store.Started {
		return refuseSession(row)
	}
	err = dropAmendment(ctx, p, row.Record)
	if errors.Is(err, store.ErrStale) {
		return movedOn(row)
	}
	supervisor(p).Signal(scheduler.Wake)
	return err
}

// dropAmendment puts a record back as it was, and its branch unless a person has that checked out.
func dropAmendment(ctx context.Context, p *workspace.Project, known *store.Record) error {
	r := *known
	history, historyErr := p.History(r.Task)
	tip, tipErr := p.TakeBranch(ctx, &r)
	theirs, theirsErr := p.Pool.CheckedOutElsewhere(ctx)
	if err := errors.Join(historyErr, tipErr, theirsErr); err != nil {
		return err
	}
	branch := r.DropAmendment(history, tip)
	if err := p.Append(&r, store.Steered); err != nil || theirs[r.BranchRef()] {
		return err
	}
	return p.MoveBranch(&r, tip, branch)
}

// asNote is a person's words as a record holds them.
func asNote(words string) (string, error) {
	if len(words) > noteLimit {
		return "", workspace.Refuse("the text is longer than %d KiB; put it in the task file", noteLimit>>10)
	}
	return strings.TrimSpace(text.Plain(text.Redact(words))), nil
}
