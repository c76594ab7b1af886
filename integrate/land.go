package integrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// land delivers the first n entries of a lane, the last of which has passed.
func (q *Queue) land(ctx context.Context, l *lane, n int) error {
	batch := slices.Clone(l.entries[:n])
	if dropped, err := q.dropStale(l, batch); dropped || err != nil {
		return err
	}
	for at, e := range batch {
		if changed, err := q.branchChanged(e); changed || err != nil {
			q.discard(l, at)
			return err
		}
	}
	q.shareProof(batch)
	// Once begun, a delivery is finished: it is short, and half of one is worse.
	ctx = context.WithoutCancel(ctx)
	var err error
	if q.forReview() {
		err = q.offer(ctx, batch[0])
	} else {
		err = q.advance(ctx, l, batch)
	}
	if err != nil {
		return q.undelivered(l, batch, err)
	}
	l.entries = l.entries[n:]
	q.pace.landed(n)
	for _, e := range batch {
		e.cancel()
		q.listener.Left(e.record, nil)
	}
	return nil
}

// branchChanged reports whether a person has moved an entry's branch since its candidate was built.
func (q *Queue) branchChanged(e *entry) (bool, error) {
	if e.record.Undo {
		return false, nil
	}
	tip, err := q.p.Repo.Resolve(e.record.BranchRef())
	return tip != e.cand.branchTip, err
}

// undelivered acts on why a batch could not be delivered. It returns what the queue cannot deal with.
func (q *Queue) undelivered(l *lane, batch []*entry, err error) error {
	blocked, isBlocked := errors.AsType[*obstacle](err)
	_, isRefused := errors.AsType[refusal](err)
	switch {
	case isBlocked:
		for e, f := range blocked.findings(q.p.Repo, batch) {
			q.remove(l, e, f)
		}
	case isRefused && len(batch) > 1: // one at a time, to see whose work it is
		q.pace.window = 1
		q.discard(l, 1)
	case isRefused:
		r := batch[0].record
		f := reaper.Find(store.Refused, fmt.Sprintf("%s refuses its work: %v", q.p.Config.Remote, err))
		f.Against = l.onto
		f.Unproved = r.Cause != store.Refused || q.lastPush.Before(r.Time)
		q.remove(l, batch[0], f)
	case errors.Is(err, errMoved):
		q.restart(l)
	default:
		return err
	}
	return nil
}

// advance moves base to the last candidate of a batch, and records each task as done.
func (q *Queue) advance(ctx context.Context, l *lane, batch []*entry) (err error) {
	from, to := l.onto, batch[len(batch)-1].cand.commit
	if q.p.Config.Push {
		// A refusal may be a hiccup. But one that will be tried again anyway is not waited on.
		insist := len(batch) == 1 && batch[0].record.Cause != store.Refused
		err = pushBase(ctx, q.p, q.events, from, to, insist)
	} else {
		err = fastForward(ctx, q.p, from, to)
	}
	if err != nil {
		return err
	}
	q.lastPush = time.Now()
	q.trail.extend(from, to)
	q.listener.Moved(from, to)
	crash.Point("base-moved")
	var records []*store.Record
	for _, e := range batch {
		message := "landed on " + q.p.Config.BaseBranch + " as " + git.Short(e.cand.commit)
		if e.record.Undo {
			message = "reverted on " + q.p.Config.BaseBranch + " by " + git.Short(e.cand.commit)
		}
		q.announce(event.Landed, e, e.record, message)
		records = append(records, e.record)
	}
	if err := recordDone(ctx, q.p, records); err != nil {
		return err
	}
	l.onto, l.base.Base = to, to
	l.base.Backlog, err = q.p.Tasks.At(to)
	return err
}

// trail is the tips through which the queue has moved base since anyone else did. It spares
// asking git what base contains.
type trail struct {
	tip     string
	earlier map[string]bool
}

func (t *trail) extend(from, to string) {
	if t.tip != from {
		t.earlier = map[string]bool{}
	}
	t.tip, t.earlier[from] = to, true
}

// leadsTo reports whether base is known to contain commit.
func (t *trail) leadsTo(base, commit string) bool { return base == t.tip && t.earlier[commit] }

// announce notes in r how an entry was delivered, and says so.
func (q *Queue) announce(kind event.Kind, e *entry, r *store.Record, message string) {
	if !r.Undo {
		r.Landed, r.Onto, r.Checks, r.Flaky = e.cand.commit, e.cand.onto, reaper.Commands(q.p.Config, e.cand.task), e.flaky
	}
	if len(r.Leftovers) > 0 {
		message += "; the session had not committed " + text.ListOf(r.Leftovers, r.LeftoverCount)
	}
	if len(e.cand.followups) > 0 {
		message += "; filed " + text.List(e.cand.followups)
	}
	q.events.Emit(event.Event{Kind: kind, Task: r.Task, Message: message, Commit: e.cand.commit})
	if r.Undo {
		return
	}
	r.Unfiled = slices.Concat(r.Unfiled, e.cand.unfiled)
	for _, kept := range r.LeftOut {
		q.events.Say(event.Warning, r.Task, "its work leaves out "+kept.String())
	}
	for _, note := range r.Unfiled {
		q.events.Say(event.Warning, r.Task, "a follow-up was not filed: "+note)
	}
}

// recordDone closes the records of tasks that base shows as landed, and deletes their branches.
func recordDone(ctx context.Context, p *workspace.Project, records []*store.Record) error {
	theirs, err := p.Pool.PeoplesBranches(ctx)
	if err != nil {
		return err
	}
	return p.Covered(p.Config.BaseBranch, []string{"packed-refs"}, func() error {
		for _, r := range records {
			var also []git.Update
			branch := r.BranchRef()
			tip, err := p.Repo.Resolve(branch)
			if err != nil {
				return err
			}
			// A branch that a person is on, or has added to, stays.
			if tip != "" && r.Landed != "" && !theirs[branch] {
				if ours, err := p.Repo.Contains(ctx, r.Work, tip); git.Killed(err) {
					return err
				} else if ours || tip == r.Stale {
					also = append(also, git.Update{Ref: branch, Old: tip})
				}
			}
			r.Set(backlog.StateDone, "", "")
			r.Undo, r.Hold = false, false
			if err := p.Append(r, store.Verdict, also...); err != nil && !errors.Is(err, store.ErrStale) {
				return err
			}
			crash.Point("landing-recorded")
		}
		return nil
	})
}

// Settle brings records into line with base: a task that landed just before a
// kill, or that a person merged, is done. It returns the tasks that it settled.
func Settle(ctx context.Context, p *workspace.Project, base workspace.Snapshot, records []*store.Record) (settled []*store.Record, err error) {
	for _, known := range records {
		r, t := *known, base.Task(known.Task)
		if t == nil || r.State == backlog.StateDone || r.Kind == store.Started {
			continue
		}
		arrived := (t.Status == backlog.Done) != r.Undo
		if !arrived && r.State == backlog.StateReview && !r.Undo { // it may have been merged and reverted since we looked
			if arrived, err = p.Repo.Contains(ctx, base.Base, r.Work); err != nil {
				return nil, err
			}
		}
		if !arrived {
			continue
		}
		if r.Landed == "" {
			if r.Landed, r.Onto, err = FindLanding(ctx, p, base.Base, r.Task); err != nil {
				return nil, err
			}
		}
		settled = append(settled, &r)
	}
	if len(settled) == 0 {
		return nil, nil
	}
	return settled, recordDone(ctx, p, settled)
}

// FindLanding finds, by its trailer, the newest commit on base that landed a task, and its parent. Both are "" if there is none.
func FindLanding(ctx context.Context, p *workspace.Project, base, task string) (commit, parent string, err error) {
	out, err := p.Repo.Run(ctx, "log", "--first-parent", "--fixed-strings", "--grep="+taskTrailer+task,
		"--format=%H %P%x00%(trailers:key=Autobuild-Task,valueonly,separator=%x00)%x00", base, "--")
	for line := range strings.Lines(out) {
		if ids, _, _ := strings.Cut(line, "\x00"); strings.Contains(line, "\x00"+task+"\x00") && strings.Contains(strings.TrimSpace(ids), " ") {
			return strings.Fields(ids)[0], strings.Fields(ids)[1], nil
		}
	}
	if err != nil {
		return "", "", fmt.Errorf("looking for the commit that landed %s: %w", task, err)
	}
	return "", "", nil
}
