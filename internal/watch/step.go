package watch

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"autobuild/integrate/forge"
	"autobuild/internal/crash"
	"autobuild/internal/event"
)

// maxTries is how often a job meets a trouble that may pass before that is its failure.
const maxTries = 5

// step takes a job one step further: it posts what is ready, or else runs a worker and stores the outcome.
func (r *repo) step(ctx context.Context, j *job) error {
	current := r.copyJob(j)
	if current.Withdrawn != "" && !current.Over {
		return r.drop(j, current.Withdrawn)
	}
	if !current.needsSession() {
		return r.post(ctx, j, current)
	}

	known := r.copyThread(j.Thread)
	t, rules, err := r.refresh(ctx, j.Thread, time.Time{})
	if err != nil {
		return err
	}
	current = r.copyJob(j)
	if current.Request == nil && current.live() {
		if err := r.prepare(ctx, j, t, known, rules); err != nil {
			return err
		}
	}
	current = r.copyJob(j)
	if current.Request == nil || !current.live() {
		return nil // the next step prepares it again, or ends it
	}
	return r.work(ctx, j, current, rules)
}

// prepare fixes who does a job and what they are told, or ends a job that needs no session.
// known is from before t was read.
func (r *repo) prepare(ctx context.Context, j *job, t forge.Thread, known thread, rules rules) error {
	isIssue := t.Pull == nil
	number := t.Number
	if isIssue {
		number = known.PR
	}
	pr, err := r.pullIfOpen(ctx, number)
	if err != nil {
		return err
	}
	avoid := ""
	if j.Role != roleImplement {
		avoid = t.Author // nobody reviews their own work if another can
	}
	return r.update(func() {
		if len(r.thread(t.Number).Seen) != len(known.Seen) {
			return // a poll may have recorded more than t holds, so the next step reads it again
		}
		j.Personality = rules.personalityFor(j.Role, avoid)
		reply := ""
		if isIssue || pr != nil {
			j.Request, reply = rules.request(j, t, pr)
		}
		j.Over = j.Request == nil
		if reply != "" {
			j.Comment = sign(j, "declined", reply)
			r.say(event.Note, j.Thread, "replying: %s", reply)
		}
	})
}

// pullIfOpen is the pull request with that number, or nil if the number is 0 or it is not open.
func (r *repo) pullIfOpen(ctx context.Context, number int) (*forge.PR, error) {
	if number == 0 {
		return nil, nil
	}
	reader, err := r.reader(ctx)
	if err != nil {
		return nil, err
	}
	pr, err := reader.PR(ctx, number)
	if err != nil && !errors.Is(err, forge.ErrNotFound) {
		return nil, err
	}
	if pr.State != forge.StateOpen {
		return nil, nil
	}
	return &pr, nil
}

// work runs a worker for a prepared job, and stores its outcome. current is a copy of j.
func (r *repo) work(ctx context.Context, j *job, current job, rules rules) error {
	p, isMember := r.member(current.Personality)
	if !isMember || !slices.Contains(p.Roles, current.Role) {
		return r.drop(j, "its personality no longer has that role here")
	}
	a, err := r.accountWithLogin(ctx, p)
	if err != nil {
		return err
	}
	base := r.BaseBranch
	if base == "" {
		base, err = a.DefaultBranch(ctx)
		if err != nil {
			return err
		}
	}
	if err := r.update(func() { j.Dispatched = true }); err != nil {
		return err
	}
	crash.Point("job-dispatched")

	r.say(event.Started, j.Thread, "%s is working on %s", p.Name, j.ID)
	o := r.runWorker(ctx, current, a, base)
	crash.Point("job-worked")

	var trouble error
	if err := r.update(func() { trouble = r.settle(j, o, rules, ctx.Err() != nil) }); err != nil {
		return err
	}
	crash.Point("outcome-stored")
	return trouble
}

// drop ends a job with no post.
func (r *repo) drop(j *job, why string) error {
	r.say(event.Note, j.Thread, "dropping %s: %s", j.ID, why)
	jobLock(r.dir, j.ID).Signal(syscall.SIGTERM) // the worker of a watcher that was killed
	return r.update(func() {
		j.Comment = ""
		r.end(j)
	})
}
