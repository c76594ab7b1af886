package doctor

import (
	"context"

	"autobuild/backlog"
	"autobuild/integrate"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// commit tries the user's hooks and signing on a commit like a landing's.
func (r *rehearsal) commit(ctx context.Context) {
	const fix = "fix the hook or the signing, or set commit_message to suit them"
	r.begin("trial commit", "committing with your hooks and signing")
	refused, err := r.tryCommit(ctx, false)
	if refused != nil && !refused.TimedOut { // it may be flaky, or want a commit that changes something
		refused, err = r.tryCommit(ctx, true)
	}
	switch {
	case err != nil:
		r.fail("%s", text.Line(err.Error())).
			suggest(fix)
	case refused == nil:
		r.pass("your hooks and signing accept a landing commit")
	case len(refused.RefusedHosts) > 0:
		r.fail("your %s hook failed after the sandbox refused %s", refused.Hook, text.List(refused.RefusedHosts)).
			suggest(r.p.Pool.AllowAdvice(refused.Failure))
	case r.redBase && refused.Hook == reaper.PreCommit && !refused.CouldNotStart():
		r.warn("%s", refused.Err()).
			suggest("the task that makes the checks pass must satisfy it too")
	default:
		r.fail("%s", refused.Err()).
			suggest(fix)
	}
}

// tryCommit makes a commit that nothing refers to. It changes nothing or, with again, what base's last commit changed.
func (r *rehearsal) tryCommit(ctx context.Context, again bool) (*reaper.HookRefusal, error) {
	base, err := r.p.Repo.ReadCommit(r.base.Base)
	if err != nil {
		return nil, err
	}
	message := integrate.Message(r.p.Config, &backlog.Task{ID: "task-001", Title: "Try a commit"}, false)
	c := git.Commit{Tree: base.Tree, Parents: []string{r.base.Base}, Message: message}
	if again && len(base.Parents) > 0 {
		if _, err := r.p.Repo.ReadCommit(base.Parents[0]); err == nil { // a shallow clone lacks it
			c.Parents = base.Parents[:1]
		}
	}
	hooks, err := r.p.Pool.Hooks(ctx, reaper.CommitHooks...)
	if err != nil {
		return nil, err
	}
	if len(hooks) > 0 {
		refused, err := reaper.ApplyHooks(ctx, r.p.Pool, hooks, &c, "")
		if refused != nil || err != nil {
			return refused, err
		}
	}
	_, err = r.p.Repo.Author(ctx).Commit(ctx, c)
	return nil, err
}
