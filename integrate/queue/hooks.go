package queue

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/worktree"
)

const preCommit = "pre-commit"

var hookArguments = map[string]string{
	"prepare-commit-msg": worktree.MessageFile + " message",
	"commit-msg":         worktree.MessageFile,
}

// refusal is a hook's refusal of a commit.
type refusal struct {
	*worktree.Failure

	hook string
}

// said is the end of the hook's output, on one line.
func (r *refusal) said() string { return text.Line(text.Tail(r.Output, 400)) }

// commitHooks lists the user's hooks that `git commit` would run before it commits.
func commitHooks(ctx context.Context, repo *git.Repo) (hooks []string, err error) {
	dir, err := repo.WithHooks().Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{preCommit, "prepare-commit-msg", "commit-msg"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode()&0o111 != 0 {
			hooks = append(hooks, name)
		}
	}
	return hooks, nil
}

// runHooks gives the user's hooks their say on a commit, staged in a check
// worktree as they would see it. They may change its tree and its message.
func (q *Queue) runHooks(ctx context.Context, c git.Commit, onto string, r *store.Record) (git.Commit, error) {
	staged := git.Commit{Tree: c.Tree, Parents: []string{onto}, Message: c.Message}
	if len(c.Parents) > 1 {
		staged.Parents = c.Parents
	}
	log := logPath(r, reaper.HookLog)
	refused, err := applyHooks(ctx, q.p, q.hooks, &staged, log)
	if err == nil && refused != nil && !refused.TimedOut { // a hook may be flaky too, and costs less than a repair
		refused, err = applyHooks(ctx, q.p, q.hooks, &staged, log)
	}
	if err != nil {
		return c, err
	}
	if refused != nil {
		return c, q.explainRefusal(ctx, refused, onto)
	}
	c.Tree = staged.Tree
	c.Message = keepTrailer(c.Message, staged.Message)
	return c, nil
}

// explainRefusal is a finding if a hook refuses the work. If it refuses how autobuild commits, it is a halt.
func (q *Queue) explainRefusal(ctx context.Context, refused *refusal, onto string) error {
	if refused.hook != preCommit || refused.CouldNotStart() {
		const advice = "fix the hook, or set commit_message to suit it"
		return reaper.Haltf("your %s hook refuses autobuild's commit: %s; %s", refused.hook, refused.said(), advice)
	}
	// If it refuses a commit that changes nothing, it is not this task that it refuses.
	base, err := q.p.Repo.ReadCommit(onto)
	if err != nil {
		return err
	}
	empty := git.Commit{Tree: base.Tree, Parents: []string{onto}}
	refusedEmpty, err := applyHooks(ctx, q.p, []string{preCommit}, &empty, "")
	if err != nil {
		return err
	}
	f := reaper.Find(store.ChecksFailed, "your pre-commit hook refuses the work")
	f.Evidence = refused.Output
	f.RedBase = refusedEmpty != nil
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

// applyHooks runs hooks on c and updates it, unless one refuses.
func applyHooks(
	ctx context.Context, p *workspace.Project, hooks []string, c *git.Commit, logPath string,
) (refused *refusal, err error) {
	commit, err := p.Repo.WriteCommit(*c)
	if err != nil {
		return nil, err
	}
	err = reaper.Local{Pool: p.Pool}.In(ctx, commit, logPath, func(slot *worktree.Slot, log io.Writer) error {
		refused = nil // this runs again if the worktree is lost
		// Hooks often need what setup installs. If setup fails, the checks will say so.
		if _, err := slot.Prepare(ctx, log); err != nil {
			return err
		}
		if err := slot.Stage(ctx, c.Message); err != nil {
			return err
		}
		for _, hook := range hooks {
			command := "GIT_EDITOR=: git hook run --ignore-missing " + hook + " -- " + hookArguments[hook]
			failure, err := slot.Run(ctx, []string{command}, log)
			if failure != nil {
				refused = &refusal{Failure: failure, hook: hook}
			}
			if failure != nil || err != nil {
				return err
			}
		}
		c.Tree, c.Message, err = slot.Staged(ctx)
		return err
	})
	return refused, err
}

// RehearseCommit makes a commit on base as a landing would, with the user's hooks and signing. Nothing refers to it.
func RehearseCommit(ctx context.Context, p *workspace.Project, base string) error {
	parent, err := p.Repo.ReadCommit(base)
	if err != nil {
		return err
	}
	message := integrate.Message(p.Config, &backlog.Task{ID: "task-001", Title: "Try a commit"}, false)
	c := git.Commit{Tree: parent.Tree, Parents: []string{base}, Message: message}
	hooks, err := commitHooks(ctx, p.Repo)
	if err != nil {
		return err
	}
	refused, err := applyHooks(ctx, p, hooks, &c, "")
	if refused != nil {
		return fmt.Errorf("your %s hook refuses it: %s", refused.hook, refused.said())
	}
	if err != nil {
		return err
	}
	_, err = p.Repo.Author(ctx).Commit(ctx, c)
	return err
}
