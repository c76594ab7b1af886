// Package control is what a person can do to a backlog's tasks, during a run or
// between two. Each action writes a record and wakes the supervisor, if there is one.
package control

import (
	"context"
	"errors"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/scheduler"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// noteLimit bounds a note or an answer.
const noteLimit = 16 << 10

// change appends a record for a task, unless a run has written one since row was read.
func change(p *workspace.Project, row status.Row, apply func(*store.Record) error) error {
	if row.Record != nil && row.Record.Kind == store.Started {
		return workspace.Refuse("%s has a session; end it first with: autobuild stop %s", row.ID, text.Quote(row.ID))
	}
	_, err := p.Update(row.ID, store.Steered, func(r *store.Record) error {
		if (p.Own(r) == nil || !r.Of(row.Task)) && r.Kind != store.Started {
			r.Bind(row.Task)
			r.Rebase(p.Config.BaseBranch)
		} else if row.Record == nil || r.ID != row.Record.ID {
			return workspace.Refuse("%s has just moved on; look again with: autobuild show %s", row.ID, text.Quote(row.ID))
		}
		return apply(r)
	})
	if err == nil {
		p.Supervisor(p.Config.BaseBranch).Signal(scheduler.Wake)
	}
	return err
}

func wrongState(row status.Row, action string) error {
	if row.Task.Status.Held() {
		return workspace.Refuse("%s is held by its file; set status: todo in %s and commit it", row.ID, row.Task.Path)
	}
	return workspace.Refuse("%s is %s, so there is nothing to %s; see: autobuild show %s", row.ID, row.State, action, text.Quote(row.ID))
}

// Retry arms a task again. A note is given to every later session, and fresh sets its work aside.
func Retry(p *workspace.Project, row status.Row, note string, fresh bool) error {
	switch {
	case len(note) > noteLimit:
		return workspace.Refuse("the text is longer than %d KiB; put it in the task file", noteLimit>>10)
	case row.State == backlog.StateDone || row.State == backlog.StateInvalid || row.Task.Status.Held():
		return wrongState(row, "retry")
	}
	err := change(p, row, func(r *store.Record) error {
		if r.ResetForRetry(); fresh {
			r.SetAside()
		}
		if note = strings.TrimSpace(text.Plain(text.Redact(note))); note != "" {
			r.Notes = append(r.Notes, note)
		} else if row.Cause == store.NoVerdict && !fresh { // nothing is known against the work, so only the verifier runs again
			r.Set(backlog.StateQueued, store.Complete, "")
			r.Verification = store.Verification{}
		}
		return nil
	})
	return err
}

// Answer replies to a session's question, and makes the task ready again.
func Answer(p *workspace.Project, row status.Row, answer string) error {
	switch {
	case strings.TrimSpace(answer) == "":
		return workspace.Refuse("the answer is empty")
	case row.Cause != store.Question && row.Cause != store.GaveUp:
		return wrongState(row, "answer")
	}
	return Retry(p, row, "A session asked: "+text.Head(text.Line(row.Record.Reason), 2<<10)+"\nThe answer: "+answer, false)
}

// Approve sends a task's work to the checks as it is, with any commits that a
// person added to its branch, past the verifier. It returns the protected paths that it accepts.
func Approve(ctx context.Context, p *workspace.Project, row status.Row) (paths []string, err error) {
	if row.Record == nil || row.Task.Status.Held() || row.State == backlog.StateInvalid || !row.State.Failed() && !row.Record.Hold {
		return nil, wrongState(row, "approve")
	}
	err = change(p, row, func(r *store.Record) error {
		if _, err := p.TakeBranch(ctx, r); err != nil {
			return err
		} else if !r.HasWork() {
			return workspace.Refuse("%s has no work to approve; type: autobuild retry %s", row.ID, text.Quote(row.ID))
		}
		if r.Cause == store.Protected { // consent covers only what the person was told of
			changes, err1 := p.Repo.Diff(r.Fork, r.Work)
			protected, err2 := reaper.Protected(reaper.Work{Task: row.Task, Changes: changes, Config: p.Config, Repo: p.Repo})
			if err := errors.Join(err1, err2); err != nil {
				return err
			}
			paths = nil
			for _, c := range protected {
				paths, r.Approved = append(paths, c.Path), append(r.Approved, reaper.Approval(c.Path, c.New))
			}
		}
		if r.Cause == store.TooLarge {
			r.Approved = append(r.Approved, reaper.SizeApproval(r))
		}
		r.LeaveClosedPR()
		r.Set(backlog.StateQueued, store.Complete, "")
		if r.Hold, r.Hash = false, row.Task.Hash; !r.Cleared() {
			if r.Verification.Session != r.Sessions && !r.Verifies() {
				r.Verification = r.NewVerification()
			}
			v := &r.Verification
			v.Approved, v.Work, v.Session, v.Hash = true, r.Work, r.Sessions, r.Hash
		}
		return nil
	})
	return paths, err
}
