package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"autobuild/session/sandbox"
)

const messageFile = "COMMIT_EDITMSG"

// MessageFile is where commit hooks find the message, from the top of the worktree.
const MessageFile = ".git/" + messageFile

// Stage is Uncommit for commit hooks, which also find the commit's message in MessageFile.
func (s *Slot) Stage(ctx context.Context, message string) error {
	err := os.WriteFile(filepath.Join(s.Git.GitDir, messageFile), []byte(message), 0o666)
	return errors.Join(err, s.Uncommit(ctx))
}

// Staged is the tree in the index and the message in MessageFile, as hooks have left them.
func (s *Slot) Staged(ctx context.Context) (tree, message string, err error) {
	write := Series{Commands: []string{`git write-tree >"$(git rev-parse --git-dir)/STAGED"`}}
	failures, err := s.run(ctx, sandbox.Spec{Network: s.pool.Sandbox().CheckNetwork()}, write, io.Discard)
	failure := cmp.Or(failures...)
	if failure != nil {
		return "", "", fmt.Errorf("the hooks left an index that git cannot store: %s", failure.Output)
	}
	if err := errors.Join(err, s.prune()); err != nil {
		return "", "", err
	}
	tree = objectID(s.readPrivate("STAGED"))
	return tree, s.readPrivate(messageFile), s.fetch(ctx, tree, s.start)
}
