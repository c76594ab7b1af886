package worktree

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
)

const prePush = "pre-push"

// Push is what a pre-push hook is told of. Old is "" for a new branch, and New for a deletion.
type Push struct{ Remote, URL, Branch, Old, New string }

// HasPrePush reports whether the user's pre-push hook does more than Git LFS's own, which PushLFS replaces.
func (p *Pool) HasPrePush(ctx context.Context) (bool, error) {
	hooks, err := p.Hooks(ctx, prePush)
	if len(hooks) == 0 {
		return false, err
	}
	dir, err := p.hooksInCheckout(ctx)
	for line := range strings.Lines(readText(filepath.Join(dir, prePush))) {
		line = strings.TrimSpace(line)
		isLFS := line == `git lfs pre-push "$@"` || strings.HasPrefix(line, "command -v git-lfs ")
		if line != "" && line[0] != '#' && !isLFS {
			return true, err
		}
	}
	return false, err
}

// PrePush runs the user's pre-push hook as git would, with HEAD on the branch that is pushed.
func (s *Slot) PrePush(ctx context.Context, push Push, log io.Writer) (*Failure, error) {
	if err := s.bringHook(ctx, prePush); err != nil {
		return nil, err
	}
	none := strings.Repeat("0", len(s.start))
	ref := "refs/heads/" + push.Branch
	update := []string{cmp.Or(push.New, "(delete)"), cmp.Or(push.New, none), ref, cmp.Or(push.Old, none)}
	const script = `{ git update-ref %[1]s HEAD && git symbolic-ref HEAD %[1]s; } 2>/dev/null
		hook=$(git rev-parse --git-path hooks/pre-push)
		echo %s | GIT_LFS_SKIP_PUSH=1 "$hook" %s %s`
	command := fmt.Sprintf(script,
		text.Quote(ref), text.Quote(strings.Join(update, " ")), text.Quote(push.Remote), text.Quote(push.URL))
	return s.Run(ctx, []string{command}, log)
}

// bringHook copies a hook from a tracked folder of the user's checkout, if the worktree's commit lacks it.
func (s *Slot) bringHook(ctx context.Context, hook string) error {
	settings, err := s.pool.gitSettings(ctx)
	if err != nil {
		return err
	}
	name := filepath.Join(settings.hooks, hook)
	if !filepath.IsLocal(name) || git.Exists(filepath.Join(s.Git.Dir, name)) {
		return nil
	}
	_, notLink := os.Readlink(filepath.Join(s.repo().Dir, name))
	return s.copyFiles([]copied{{name: name, isLink: notLink == nil}})
}
