package edit

import (
	"context"
	"fmt"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// Commit commits these files as the user, hooks included, and leaves whatever
// else is staged as it is. The caller holds the Committing lock.
func Commit(ctx context.Context, p *workspace.Project, message string, paths ...string) error {
	head, err := p.Repo.Resolve("HEAD")
	if err != nil {
		return err
	}
	// Hooks may run what agents have landed. Before the first commit there is no such thing.
	confined := p.Pool.Sandbox().On() && head != ""
	at := p.Repo.WithHooks()
	if confined {
		at = p.Repo.Checkout
	}
	run := func(args ...string) error {
		list := ":(literal)" + strings.Join(paths, "\x00:(literal)")
		args = append(args, "--pathspec-from-file=-", "--pathspec-file-nul")
		_, err := at.Feed(ctx, strings.NewReader(list), args...)
		return err
	}
	if err := run("add"); err != nil {
		return err
	}
	if confined {
		message, err = askHooks(ctx, p, git.Commit{Parents: []string{head}, Message: message + "\n"}, paths)
		if err != nil {
			return err
		}
	}
	return run("commit", "--quiet", "--only", "--message="+message)
}

// askHooks gives the user's hooks their say, in the sandbox, on a commit of some staged files. It returns the message.
func askHooks(ctx context.Context, p *workspace.Project, c git.Commit, paths []string) (string, error) {
	hooks, err := p.Pool.Hooks(ctx, reaper.CommitHooks...)
	if len(hooks) == 0 || err != nil {
		return c.Message, err
	}
	if err := p.ChooseSandbox(ctx); err != nil {
		return "", err
	}
	staged, err := p.Repo.Run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	edits := map[string]git.Entry{}
	for _, name := range paths {
		edits[name], err = p.Repo.Lookup(staged, name)
		if err != nil {
			return "", err
		}
	}
	c.Tree, err = p.Repo.Edit(c.Parents[0], edits)
	if err != nil {
		return "", err
	}
	refused, err := reaper.ApplyHooks(ctx, p.Pool, hooks, &c, "")
	if refused != nil {
		return "", fmt.Errorf("your %s hook refuses it: %s", refused.Hook, refused.Said())
	}
	return c.Message, err
}
