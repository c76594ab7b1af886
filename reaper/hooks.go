package reaper

import (
	"context"
	"fmt"
	"io"

	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/session/worktree"
)

// PreCommit is the hook that judges a commit's files. The others judge its message.
const PreCommit = "pre-commit"

// CommitHooks are the hooks that `git commit` runs before it commits, in order.
var CommitHooks = []string{PreCommit, "prepare-commit-msg", "commit-msg"}

var hookArguments = map[string]string{
	"prepare-commit-msg": worktree.MessageFile + " message",
	"commit-msg":         worktree.MessageFile,
}

// HookRefusal is a hook's refusal of a commit.
type HookRefusal struct {
	*worktree.Failure

	Hook     string
	Confined bool // it ran in a sandbox
}

// Said is the end of the hook's output, on one line.
func (r *HookRefusal) Said() string { return text.Line(text.Tail(r.Output, 400)) }

// Advice ends a message on the refusal. It is "" if there was no sandbox.
func (r *HookRefusal) Advice() string {
	if !r.Confined {
		return ""
	}
	return "; " + worktree.SandboxAdvice
}

// Err is the refusal of a commit that no session made.
func (r *HookRefusal) Err() error {
	return fmt.Errorf("your %s hook refuses it: %s%s", r.Hook, r.Said(), r.Advice())
}

// ApplyHooks runs those of the named hooks that the user has on c, staged in a check worktree as they would see it.
// It updates c's tree and message, unless one refuses.
func ApplyHooks(
	ctx context.Context, pool *worktree.Pool, names []string, c *git.Commit, logPath string,
) (refused *HookRefusal, err error) {
	commit, err := pool.Repo().WriteCommit(*c)
	if err != nil {
		return nil, err
	}
	err = Local{Pool: pool}.In(ctx, commit, logPath, func(slot *worktree.Slot, log io.Writer) error {
		refused = nil // this runs again if the worktree is lost
		// Hooks often need what setup installs. If setup fails, the checks will say so.
		if _, err := slot.Prepare(ctx, log); err != nil {
			return err
		}
		if err := slot.Stage(ctx, c.Message); err != nil {
			return err
		}
		for _, hook := range names {
			command := "GIT_EDITOR=: git hook run --ignore-missing " + hook + " -- " + hookArguments[hook]
			failure, err := slot.Run(ctx, []string{command}, log)
			if failure != nil {
				refused = &HookRefusal{Failure: failure, Hook: hook, Confined: pool.Sandbox().On()}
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
