package watch

import (
	"context"
	"fmt"
	"os"
	"slices"

	"autobuild/integrate/forge"
	"autobuild/internal/crash"
	"autobuild/internal/event"
)

// post sends what a job has to say, which the forge package does only once, and forgets a job that is over.
// current is a copy of j.
func (r *repo) post(ctx context.Context, j *job, current job) error {
	if p, isMember := r.member(current.Personality); isMember && current.hasPost() {
		err := r.send(ctx, p, current)
		refused := forge.Refused(err)
		hasLines := current.Review != nil && len(current.Review.Lines) > 0
		switch {
		case refused && hasLines: // the diff has moved on
			return r.update(func() { j.Review = withoutLines(*current.Review) })
		case refused && current.Tries+1 < maxTries:
			if err := r.update(func() { j.Tries++ }); err != nil {
				return err
			}
			return fmt.Errorf("the forge refuses %s's post: %w", p.Name, err)
		case refused:
			r.say(event.Warning, j.Thread, "giving up, since the forge refuses %s's post: %v", p.Name, err)
		case err != nil:
			return err
		}
		crash.Point("outcome-posted")
	}
	if current.Over {
		// Either file may never have been made, or be gone since an earlier try at this step.
		_ = os.Remove(jobFile(r.dir, j.ID, reviewExt))
		_ = os.Rename(jobLock(r.dir, j.ID).Path(), jobFile(r.dir, j.ID, endedExt))
	}
	return r.update(func() {
		j.Comment = ""
		j.Review = nil
		j.Tries = 0
		if j.Over {
			r.Jobs = slices.DeleteFunc(slices.Clone(r.Jobs), func(other *job) bool { return other == j })
		}
	})
}

// send posts a job's review or comment from a personality's account.
func (r *repo) send(ctx context.Context, p Personality, j job) error {
	a, err := r.account(ctx, p)
	if err != nil {
		return err
	}
	if j.Review != nil {
		return a.Review(ctx, j.Thread, *j.Review)
	}
	return a.Comment(ctx, j.Thread, j.Comment)
}
