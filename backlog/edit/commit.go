package edit

import (
	"bytes"
	"context"
	"reflect"
	"strings"

	"autobuild/backlog"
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
// They cannot run on the host, since a hook may start anything that has landed.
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
		return "", refused.Err()
	}
	if err != nil {
		return "", err
	}
	for _, name := range paths {
		if err := keepFormatting(p, name, staged, c.Tree); err != nil {
			return "", err
		}
	}
	return c.Message, nil
}

// keepFormatting gives a task's file in the checkout the edits that hooks have made to it, as a formatter does.
// A hook may run what an agent wrote, so edits that change the task's title or settings are dropped.
func keepFormatting(p *workspace.Project, name, staged, hooked string) error {
	before, err := p.Repo.ReadFile(staged, name)
	if err != nil {
		return err
	}
	after, err := p.Repo.ReadFile(hooked, name)
	if before == nil || after == nil || err != nil {
		return err
	}
	if bytes.Equal(before, after) || !reflect.DeepEqual(settingsOf(name, before), settingsOf(name, after)) {
		return nil
	}
	return workspace.WriteFile(p.Path(name), after)
}

// settingsOf is a task without what depends on its body or its layout.
func settingsOf(name string, data []byte) *backlog.Task {
	t := backlog.Parse(name, data)
	t.Hash, t.Problems = "", nil
	t.IDLine, t.DependsOnLine = 0, 0
	return t
}
