package queue

import (
	"context"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// runHooks gives the user's hooks their say on a commit, staged in a check
// worktree as they would see it. They may change its tree and its message.
func (q *Queue) runHooks(ctx context.Context, c git.Commit, onto string, r *store.Record) (git.Commit, error) {
	staged := git.Commit{Tree: c.Tree, Parents: []string{onto}, Message: c.Message}
	if len(c.Parents) > 1 {
		staged.Parents = c.Parents
	}
	log := logPath(r, reaper.HookLog)
	refused, err := reaper.ApplyHooks(ctx, q.p.Pool, q.hooks, &staged, log)
	if err == nil && refused != nil && !refused.TimedOut { // a hook may be flaky too, and costs less than a repair
		refused, err = reaper.ApplyHooks(ctx, q.p.Pool, q.hooks, &staged, log)
	}
	if err != nil {
		return c, err
	}
	if refused != nil {
		return c, q.explainRefusal(ctx, refused, onto)
	}
	c.Tree = staged.Tree
	c.Message = keepTrailer(c.Message, text.Redact(staged.Message))
	return c, nil
}

// inspectHooked puts what hooks have made of a stamped merge through the gates, and returns the tree that may land.
// As with a session, their edits to task files are dropped, and so are all where there was nothing to change.
func (q *Queue) inspectHooked(ctx context.Context, m *merged, r *store.Record, stamped, hooked string) (string, error) {
	_, tree, err := q.p.Tasks.KeepTasks(stamped, git.Merge{Tree: hooked})
	if tree == stamped || r.NoChange || err != nil {
		return stamped, err
	}
	return tree, q.inspect(ctx, reaper.Work{Task: m.task, Record: r, Onto: m.onto, Tree: tree, Unhooked: stamped})
}

// explainRefusal is a finding if a hook refuses the work. If it refuses how autobuild commits, it is a halt.
func (q *Queue) explainRefusal(ctx context.Context, refused *reaper.HookRefusal, onto string) error {
	if len(refused.RefusedHosts) > 0 {
		return q.hostRefused(refused.Failure)
	}
	if refused.Hook != reaper.PreCommit || refused.CouldNotStart() {
		advice := "fix the hook, or set commit_message to suit it" + refused.Advice()
		return reaper.Haltf("your %s hook refuses autobuild's commit: %s; %s", refused.Hook, refused.Said(), advice)
	}
	// If it refuses a commit that changes nothing, it is not this task that it refuses.
	base, err := q.p.Repo.ReadCommit(onto)
	if err != nil {
		return err
	}
	empty := git.Commit{Tree: base.Tree, Parents: []string{onto}}
	refusedEmpty, err := reaper.ApplyHooks(ctx, q.p.Pool, []string{reaper.PreCommit}, &empty, "")
	if err != nil {
		return err
	}
	f := reaper.Find(store.ChecksFailed, "your pre-commit hook refuses the work")
	f.Evidence = refused.Output
	f.RedBase = refusedEmpty != nil
	if f.RedBase {
		f.Reason += refused.Advice()
	}
	return f
}

// keepTrailer is a message as hooks edited it, with the original's trailer put back if they dropped it.
func keepTrailer(original, edited string) string {
	trailer := original[strings.LastIndex(original, "\n\n")+2:]
	if strings.Contains(edited, "\n"+trailer) {
		return edited
	}
	return strings.TrimSpace(edited) + "\n\n" + trailer
}
