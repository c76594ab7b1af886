package queue

import (
	"context"
	"slices"

	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/reaper"
	"autobuild/reaper/proof"
	"autobuild/reaper/protected"
)

// proofOf asks for the proof of the entry at, and of those ahead of it.
func (q *Queue) proofOf(l *lane, at int) proof.Request {
	req := proof.Request{Check: q.checkOf(l, at), OneByOne: q.pace.slots == 1}
	for _, e := range l.entries[:at+1] {
		req.Landings = append(req.Landings, landingOf(e.record, e.candidate))
	}
	return req
}

// landingOf copies the record, which a job must not share with the queue's goroutine.
func landingOf(r *store.Record, c *integrate.Candidate) proof.Landing {
	copied := *r
	landing := proof.Landing{Task: c.Task, Record: &copied, Onto: c.Onto, Commit: c.Commit}
	if !r.Undo {
		landing.Logs = r.Session.Dir
	}
	return landing
}

// noteProof moves an entry on by what its job has found.
func (q *Queue) noteProof(e *entry, p proof.Proof, j *job, together []string) {
	if !p.Run.Start.IsZero() {
		p.Run.Group, p.Run.Commit = together, e.candidate.Commit // which may have been regraded since
		e.record.CheckRuns = append(e.record.CheckRuns, p.Run)
	}
	if p.Run.Passed {
		q.pace.lastPass = p.Run.End.Sub(p.Run.Start)
	}
	e.failure, e.weakens, e.receipts = p.Failure, p.Finding, p.Receipts
	if p.Failure == nil && p.Finding == nil {
		q.markPassed(e)
		return
	}
	e.stage, e.crowded = failed, j.crowded || p.Crowded
}

// confirm proves a lane's head by itself, with no other check running, after a finding that may have
// been another's or a fluke. The head leaves the queue if the finding stands.
func (q *Queue) confirm(ctx context.Context, l *lane) {
	e, req := l.entries[0], q.proofOf(l, 0)
	e.stage, e.commands = rechecking, req.Check.Commands
	q.Events.Emit(event.Event{
		Kind: event.Checking, Task: e.record.Task, Commit: e.candidate.Commit,
		Message: "looking again at what it does to base's tests",
	})
	q.start(ctx, e, func(ctx context.Context) afterJob {
		p, err := q.prover.Confirm(ctx, req)
		return func(j *job) error {
			if err != nil {
				return err
			}
			q.noteProof(e, p, j, nil)
			if p.Finding != nil {
				q.endInterference()
				p.Finding.Against = l.onto
				q.remove(l, e, p.Finding)
			}
			return nil
		}
	})
}

// holdForProof keeps work that needs a person's consent in its lane, if it also edits base's tests. The
// person must be told of both at once: approving the one would else pass the other unseen, or stop at it.
func (q *Queue) holdForProof(l *lane, e *entry, f *reaper.Finding) (held bool, err error) {
	r := e.record
	if f.Cause != store.Protected || r.Undo {
		return false, nil
	}
	changes, err := q.p.Repo.Diff(r.Fork, r.Work)
	if err != nil || slices.ContainsFunc(changes, protected.ChangesSubmodules) { // nothing is fetched without consent
		return false, err
	}
	// It will not land from here, so the work is proved as its session left it, with no merge.
	asItIs := &integrate.Candidate{Task: l.base.Task(r.Task), Record: r, Onto: r.Fork, Commit: r.Work}
	held, err = q.prover.EditsTests(landingOf(r, asItIs))
	if held {
		e.stage, e.candidate, e.held = failed, asItIs, f
	}
	return held, err
}

// release takes a held head out of its lane, with what its work does to base's tests.
func (q *Queue) release(ctx context.Context, l *lane) {
	e, req := l.entries[0], q.proofOf(l, 0)
	e.stage = rechecking
	q.start(ctx, e, func(ctx context.Context) afterJob {
		p, err := q.prover.Confirm(ctx, req)
		return func(*job) error {
			if err == nil {
				q.remove(l, e, e.held.With(p.Finding))
			}
			return err
		}
	})
}

// issueReceipts gives each of a lane's first n candidates its receipt, from the proof of the last, and its grade.
func (q *Queue) issueReceipts(ctx context.Context, l *lane, n int) error {
	last := l.entries[n-1]
	for _, e := range l.entries[:n] {
		e.candidate.Receipt = last.receiptOf(e)
	}
	onto := l.entries[0].candidate.Onto
	for _, e := range l.entries {
		if e.candidate == nil || e.held != nil {
			break
		}
		if err := q.regrade(ctx, e, onto); err != nil {
			return err
		}
		onto = e.candidate.Commit
	}
	for _, e := range l.entries[:n] {
		e.candidate.Receipt.Commit = last.candidate.Commit
	}
	return nil
}

// receiptOf is what the proof of an entry that has passed says of one at or ahead of it.
func (e *entry) receiptOf(ahead *entry) store.Receipt {
	receipt, found := e.receipts[ahead.record.Task]
	if !found {
		receipt = store.Receipt{Grade: store.Unchecked}
	}
	return ahead.record.Graded(receipt)
}

// regrade commits a candidate again if its grade has risen, or that of one ahead of it.
// Its tree stays, so what the checks have found of it holds, and those that are running go on.
func (q *Queue) regrade(ctx context.Context, e *entry, onto string) error {
	c := e.candidate
	isTested := c.Receipt.Grade == store.Tested
	if !isTested && c.Onto == onto || c.Commit == e.record.PR.Theirs {
		return nil
	}
	old, err := q.p.Repo.ReadCommit(c.Commit)
	if err != nil {
		return err
	}
	commit := git.Commit{Tree: old.Tree, Parents: slices.Clone(old.Parents), Message: old.Message}
	if isTested {
		commit.Message = integrate.Regrade(old.Message, store.Tested)
	}
	if c.Onto != onto {
		commit.Parents[0] = onto
	}
	id, err := integrate.CommitAsUser(ctx, q.author, commit)
	if err != nil {
		return err
	}
	for i, run := range e.record.CheckRuns {
		if run.Commit == c.Commit {
			e.record.CheckRuns[i].Commit = id
		}
	}
	c.Commit, c.Onto = id, onto
	return nil
}
