package integrate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/project"
	"autobuild/internal/store"
	"autobuild/reaper"
)

// advance moves base to the last candidate of a batch, and records each task as done.
func (q *Queue) advance(ctx context.Context, l *lane, batch []*entry) (err error) {
	from, to := l.onto, batch[len(batch)-1].cand.commit
	if q.p.Config.Push {
		err = pushBase(ctx, q.p, q.events, from, to)
	} else {
		err = fastForward(ctx, q.p, from, to)
	}
	if err != nil {
		return err
	}
	q.listener.Moved(from, to)
	crash.Point("base-moved")
	var records []*store.Record
	for _, e := range batch {
		message := "landed on " + q.p.Config.BaseBranch + " as " + git.Short(e.cand.commit)
		if e.record.Undo {
			message = "reverted on " + q.p.Config.BaseBranch + " by " + git.Short(e.cand.commit)
		}
		q.announce(event.Landed, e, message)
		records = append(records, e.record)
	}
	if err := recordDone(ctx, q.p, records); err != nil {
		return err
	}
	l.onto, l.base.Base = to, to
	l.base.Backlog, err = q.p.Shelf.At(to)
	return err
}

// announce notes in an entry's record how it was delivered, and says so.
func (q *Queue) announce(kind event.Kind, e *entry, message string) {
	r := e.record
	if !r.Undo {
		r.Landed, r.Onto, r.Checks, r.Flaky = e.cand.commit, e.cand.onto, reaper.Commands(q.p.Config, e.cand.task), e.flaky
	}
	if len(r.Leftovers) > 0 {
		message += "; the session had not committed " + reaper.List(r.Leftovers)
	}
	if len(e.cand.followups) > 0 {
		message += "; filed " + reaper.List(e.cand.followups)
	}
	q.events.Emit(event.Event{Kind: kind, Task: r.Task, Message: message, Commit: e.cand.commit})
}

// recordDone closes the records of tasks that base shows as landed, and deletes their branches.
func recordDone(ctx context.Context, p *project.Project, records []*store.Record) error {
	theirs, err := p.Pool.PeoplesBranches(ctx)
	if err != nil {
		return err
	}
	return p.Covered(p.Config.BaseBranch, []string{"packed-refs"}, func() error {
		for _, r := range records {
			var also []git.Update
			branch := store.BranchRef(r.Task)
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
func Settle(ctx context.Context, p *project.Project, base project.Snapshot, records []*store.Record) (settled []*store.Record, err error) {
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
func FindLanding(ctx context.Context, p *project.Project, base, task string) (commit, parent string, err error) {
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
