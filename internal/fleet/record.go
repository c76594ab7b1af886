package fleet

import (
	"context"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/text"
	"autobuild/session/runner"
)

// recordEnd writes the session's end from what its worker last pushed, and removes the job.
func (s *follower) recordEnd(ctx context.Context) error {
	job := s.job
	taken := job.Worker != ""
	kind := store.Steered
	if taken {
		kind = store.Exited
	}
	tip, err := s.p.Repo.Resolve(s.started.BranchRef())
	if err != nil {
		return err
	}
	var tipIsStale, moveBranch bool
	if taken && job.Record != nil && tip != job.Record.Work {
		tipIsStale, moveBranch = s.local.OwnsBranch(ctx, s.started)
	}

	r, err := s.p.Update(s.started.Task, kind, func(r *store.Record) error {
		if !r.OnFleet() || r.Session.Owner != s.started.Session.Owner {
			return store.ErrStale
		}
		if taken {
			takeOutcome(r, job.Job)
		} else {
			undoStart(r)
		}
		r.Keep = append(r.Keep, tip)
		if tipIsStale {
			r.Stale = tip
		}
		return nil
	})
	if err != nil {
		return err
	}
	crash.Point("fleet-recorded")
	s.discard(job)
	if !moveBranch {
		return nil
	}
	return s.p.MoveBranch(r, tip, r.Work)
}

// undoStart undoes the start of a session that never ran.
func undoStart(r *store.Record) {
	r.Sessions--
	r.Attempts--
	r.Run.Sessions--
	r.SetBrief(backlog.StateTodo, r.Session.For)
	if r.Hold {
		r.State = backlog.StateHeld
		r.Reason = "you stopped it"
	}
}

// takeOutcome makes a started record say how its session ended.
func takeOutcome(r *store.Record, job Job) {
	switch {
	case job.Record != nil:
		*r = mergeRecords(*r, *job.Record)
	case job.Problem != "":
		runner.Cut(r, store.CannotStart, job.Problem, store.Holder{})
	case job.Done:
		runner.Cut(r, store.Stopped, "", store.Holder{})
	default:
		runner.Cut(r, store.Died, Silent, store.Holder{})
	}
	r.Session.Worker = text.Line(job.Worker)
	switch r.Cause {
	case store.Died, store.Stopped, store.NoLogin, store.NoCredit, store.CannotStart: // the machine may be at fault
		r.Reason += " (worker " + r.Session.Worker + ")"
	}
}

// mergeRecords is the worker's record, with what only this machine can know.
func mergeRecords(ours, workers store.Record) store.Record {
	r := workers

	// Its place in this repository.
	r.ID = ours.ID
	r.Seq = ours.Seq
	r.Task = ours.Task
	r.Base = ours.Base
	r.PR = ours.PR
	r.Sessions = ours.Sessions
	r.OwnBranch = ours.OwnBranch

	// What people have said meanwhile.
	r.Hold = ours.Hold
	r.Notes = ours.Notes
	r.Approved = ours.Approved

	// How this machine finds the session.
	r.Session.Runner = ours.Session.Runner
	r.Session.Owner = ours.Session.Owner
	r.Session.Dir = ours.Session.Dir
	r.Session.Remote = true
	return r
}
