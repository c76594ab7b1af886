package integrate

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"autobuild/backlog/store"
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
	hook, failure, err := applyHooks(ctx, q.p, q.hooks, &staged, logPath(r, reaper.HookLog))
	if failure != nil && !failure.TimedOut && err == nil { // a hook may be flaky too, and costs less than a repair
		hook, failure, err = applyHooks(ctx, q.p, q.hooks, &staged, logPath(r, reaper.HookLog))
	}
	switch {
	case err != nil:
		return c, err
	case failure != nil && hook == preCommit && !failure.CouldNotStart():
		// If it refuses a commit that changes nothing, it is not this task that it refuses.
		base, err := q.p.Repo.ReadCommit(onto)
		if err != nil {
			return c, err
		}
		_, always, err := applyHooks(ctx, q.p, []string{preCommit}, &git.Commit{Tree: base.Tree, Parents: []string{onto}}, "")
		if err != nil {
			return c, err
		}
		f := reaper.Find(store.ChecksFailed, "your pre-commit hook refuses the work")
		f.Evidence, f.RedBase = failure.Output, always != nil
		return c, f
	case failure != nil:
		return c, reaper.Haltf("your %s hook refuses autobuild's commit: %s; fix the hook, or set commit_message to suit it",
			hook, text.Line(text.Tail(failure.Output, 400)))
	}
	trailer := c.Message[strings.LastIndex(c.Message, "\n\n")+2:]
	if c.Tree, c.Message = staged.Tree, staged.Message; !strings.Contains(c.Message, "\n"+trailer) {
		c.Message = strings.TrimSpace(c.Message) + "\n\n" + trailer
	}
	return c, nil
}

// applyHooks runs hooks on c, and updates it. If one refuses, it returns which, and how.
func applyHooks(ctx context.Context, p *workspace.Project, hooks []string, c *git.Commit, logPath string) (hook string, failure *worktree.Failure, err error) {
	commit, err := p.Repo.WriteCommit(*c)
	if err != nil {
		return "", nil, err
	}
	err = reaper.Local{Pool: p.Pool}.In(ctx, commit, logPath, func(slot *worktree.Slot, log io.Writer) error {
		// Hooks often need what setup installs. If setup fails, the checks will say so.
		if _, err := slot.Prepare(ctx, log); err != nil {
			return err
		}
		if err := slot.Stage(ctx, c.Message); err != nil {
			return err
		}
		for _, hook = range hooks {
			command := "GIT_EDITOR=: git hook run --ignore-missing " + hook + " -- " + hookArguments[hook]
			failure, err = slot.Run(ctx, []string{command}, log)
			if failure != nil || err != nil {
				return err
			}
		}
		c.Tree, c.Message, err = slot.Staged(ctx)
		return err
	})
	return hook, failure, err
}

// TrialCommit makes a commit on base as a landing would, with the user's hooks and signing. Nothing refers to it.
func TrialCommit(ctx context.Context, p *workspace.Project, base string) error {
	parent, err := p.Repo.ReadCommit(base)
	if err != nil {
		return err
	}
	c := git.Commit{Tree: parent.Tree, Parents: []string{base}, Message: landingMessage(p.Config.CommitMessage, "task-001", "Try a commit")}
	hooks, err := commitHooks(ctx, p.Repo)
	if err != nil {
		return err
	}
	hook, failure, err := applyHooks(ctx, p, hooks, &c, "")
	if failure != nil {
		return fmt.Errorf("your %s hook refuses it: %s", hook, text.Line(text.Tail(failure.Output, 400)))
	} else if err != nil {
		return err
	}
	_, err = p.Repo.Author(ctx).Commit(ctx, c)
	return err
}
