package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/text"
)

// maxTries is how often a job meets a trouble that may pass before that is its failure.
const maxTries = 5

func jobFile(dir, id, extension string) string { return filepath.Join(dir, "jobs", id+extension) }

// jobLock is held by a job's worker.
func jobLock(dir, id string) store.Lock { return store.LockAt(jobFile(dir, id, ".flock")) }

// peek copies a job, which a poll may change at any time.
func (r *repo) peek(j *job) job {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	return *j
}

// step takes a job one step further: it posts what is ready, or else runs a worker and stores the outcome.
func (r *repo) step(ctx context.Context, j *job) error {
	if now := r.peek(j); now.Withdrawn != "" && !now.Over {
		return r.drop(j, now.Withdrawn)
	} else if now.posting() {
		return r.post(ctx, j, now)
	}
	r.w.mu.Lock()
	known := *r.thread(j.Thread)
	r.w.mu.Unlock()
	t, rules, err := r.read(ctx, j.Thread, time.Time{})
	if err != nil {
		return err
	}
	if now := r.peek(j); now.Request == nil && now.live() {
		if err := r.prepare(ctx, j, t, known, rules); err != nil {
			return err
		}
	}
	now := r.peek(j)
	p, cast := r.member(now.Personality)
	if now.Request == nil || !now.live() {
		return nil
	} else if !cast || !slices.Contains(p.Roles, now.Role) {
		return r.drop(j, "its personality no longer has that role here")
	}
	a, err := r.account(ctx, p, true)
	if err != nil {
		return err
	}
	base := r.BaseBranch
	if base == "" {
		if base, err = a.DefaultBranch(ctx); err != nil {
			return err
		}
	}
	if err := r.change(func() { j.Dispatched = true }); err != nil {
		return err
	}
	crash.Point("job-dispatched")
	r.say(event.Started, j.Thread, "%s is working on %s", p.Name, j.ID)
	o := r.work(ctx, now, a, base)
	crash.Point("job-worked")
	var trouble error
	if err := r.change(func() { trouble = r.settle(j, o, rules, ctx.Err() != nil) }); err != nil {
		return err
	}
	crash.Point("outcome-stored")
	return trouble
}

func (r *repo) member(name string) (Personality, bool) {
	i := slices.IndexFunc(r.cast, func(p Personality) bool { return p.Name == name })
	return r.cast[max(i, 0)], i >= 0
}

// prepare fixes who does a job and what they are told, or ends a job that needs no session. known is from before t was read.
func (r *repo) prepare(ctx context.Context, j *job, t forge.Thread, known thread, rules rules) error {
	number, avoid := t.Number, t.Author
	if t.Pull == nil {
		number = known.PR
	}
	var open *forge.PR
	if number != 0 {
		reader, err := r.account(ctx, r.cast[0], false)
		if err != nil {
			return err
		}
		pr, err := reader.PR(ctx, number)
		if err != nil && !errors.Is(err, forge.ErrNotFound) {
			return err
		} else if pr.State == forge.StateOpen {
			open = &pr
		}
	}
	if j.Role == roleImplement {
		avoid = ""
	}
	return r.change(func() {
		if len(r.thread(t.Number).Seen) != len(known.Seen) { // a poll may have noted more than t holds, so the next step reads it again
			return
		}
		reply := ""
		if j.Personality = rules.actor(j.Role, avoid); t.Pull == nil || open != nil {
			j.Request, reply = rules.request(j, t, open)
		}
		if j.Over = j.Request == nil; reply != "" {
			j.Comment = sign(j, "declined", reply)
			r.say(event.Note, j.Thread, "replying: %s", reply)
		}
	})
}

// drop ends a job in silence.
func (r *repo) drop(j *job, why string) error {
	r.say(event.Note, j.Thread, "dropping %s: %s", j.ID, why)
	jobLock(r.dir, j.ID).Signal(syscall.SIGTERM) // the worker of a watcher that was killed
	return r.change(func() {
		j.Comment = ""
		r.end(j)
	})
}

// end marks a job as over. If its worker never said what it spent, that is taken to be all of its budget.
func (s *state) end(j *job) {
	if j.Dispatched {
		s.today(time.Now()).CostUSD += j.leftUSD()
	}
	j.Over, j.Dispatched, j.Asked = true, false, nil
}

// settle acts on a worker's outcome. It returns the trouble of a job that is to be tried again.
func (r *repo) settle(j *job, o outcome, rules rules, stopped bool) error {
	if o.Priced {
		r.today(time.Now()).CostUSD += max(0, o.CostUSD-j.CostUSD)
		j.CostUSD, j.Dispatched = max(j.CostUSD, o.CostUSD), false
	}
	tell := func(kind event.Kind, message string) {
		r.w.say(event.Event{Kind: kind, Task: r.label(j.Thread), Message: message, CostUSD: j.CostUSD})
	}
	switch {
	case o.Trouble != "" && stopped:
		return nil
	case o.Trouble != "" && o.ResetAt.After(time.Now()):
		j.NotBefore = o.ResetAt
		tell(event.Paused, "waiting until "+o.ResetAt.Local().Format(time.DateTime)+": "+o.Trouble)
		return nil
	case o.Trouble != "" && !o.Final && j.Tries+1 < maxTries:
		j.Tries++
		return errors.New(o.Trouble)
	case o.Trouble != "":
		j.Comment = failurePost(j, o.Trouble)
		tell(event.Stuck, "failed: "+o.Trouble)
	case len(o.Questions) > 0:
		j.Comment, j.Tries = questionsPost(j, o.Questions), 0
		for _, q := range o.Questions {
			j.Asked = append(j.Asked, q.ID)
		}
		tell(event.Waiting, "asking "+text.Count(len(j.Asked), "question"))
		return nil
	case o.Review != nil:
		j.Review, o.Review.Body = o.Review, sign(j, "review", o.Review.Body)
		tell(event.InReview, "reviewed, with "+text.Count(len(o.Review.Lines), "line comment"))
	case o.PR == 0:
		j.Comment = sign(j, "done", "I have changed nothing:\n\n"+quote(o.Account))
		tell(event.Note, o.Account)
	case j.Request.Onto != "":
		words := fmt.Sprintf("I have pushed %s to #%d.", git.Short(o.Commit), o.PR)
		if o.Account != "" {
			words += "\n\n" + quote(o.Account)
		}
		j.Comment = sign(j, "done", words)
		tell(event.InReview, fmt.Sprintf("pushed %s to pull request %d", git.Short(o.Commit), o.PR))
	default:
		pr := r.thread(o.PR)
		if pr.Opened.Before(r.thread(j.Thread).Opened) { // what is known is of an earlier repository at this address
			*pr = thread{}
		}
		r.thread(j.Thread).PR, pr.Issue, pr.Acted, pr.Due = o.PR, j.Thread, true, true
		if rules.actor(roleReview, "") != "" { // a step of what a person asked for, and not an answer to our own post
			r.Jobs = slices.Insert(slices.Clone(r.Jobs), slices.Index(r.Jobs, j)+1, newJob(roleReview, o.PR, j.People...))
		}
		tell(event.InReview, fmt.Sprintf("opened pull request %d", o.PR))
	}
	j.Tries = 0
	r.end(j)
	return nil
}

// post sends what a job has to say, which the forge package does only once, and forgets a job that is over.
func (r *repo) post(ctx context.Context, j *job, now job) error {
	if p, cast := r.member(now.Personality); cast && (now.Comment != "" || now.Review != nil) {
		a, err := r.account(ctx, p, false)
		if err == nil && now.Review != nil {
			err = a.Review(ctx, j.Thread, *now.Review)
		} else if err == nil {
			err = a.Comment(ctx, j.Thread, now.Comment)
		}
		switch refused := forge.Refused(err); {
		case refused && now.Review != nil && len(now.Review.Lines) > 0: // the diff has moved on
			return r.change(func() { j.Review = withoutLines(*now.Review) })
		case refused && now.Tries+1 < maxTries:
			return cmp.Or(r.change(func() { j.Tries++ }), fmt.Errorf("the forge refuses %s's post: %w", p.Name, err))
		case refused:
			r.say(event.Warning, j.Thread, "giving up, since the forge refuses %s's post: %v", p.Name, err)
		case err != nil:
			return err
		}
		crash.Point("outcome-posted")
	}
	if now.Over {
		_ = os.Remove(jobFile(r.dir, j.ID, ".json"))
		_ = os.Rename(jobLock(r.dir, j.ID).Path(), jobFile(r.dir, j.ID, endedMark))
	}
	return r.change(func() {
		if j.Comment, j.Review, j.Tries = "", nil, 0; j.Over {
			r.Jobs = slices.DeleteFunc(slices.Clone(r.Jobs), func(other *job) bool { return other == j })
		}
	})
}
