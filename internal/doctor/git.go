package doctor

import (
	"context"
	"strings"
	"time"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
)

// git checks git's version, and Git LFS if the repository uses it.
func (e *exam) git(ctx context.Context) {
	version, err := git.Version(ctx)
	if e.failed(err) {
		return
	}
	e.lfs(ctx)
	e.otherwisePass("%s", version)
}

func (e *exam) lfs(ctx context.Context) {
	used, err := e.p.Repo.UsesLFS(e.base.Base)
	if e.failed(err) || !used {
		return
	}
	_, err = e.p.Repo.Run(ctx, "lfs", "version")
	if proc.ExitCode(err) == 1 { // git has no such command
		e.fail("this repository uses Git LFS, which is not installed").
			suggest("install git-lfs, then type: git lfs install")
		return
	}
	if e.failed(err) {
		return
	}
	filter, err := e.p.Repo.Config(ctx, "filter.lfs.clean")
	if !e.failed(err) && filter == "" {
		e.fail("this repository uses Git LFS, but git is not set up for it, so worktrees would hold only pointers").
			suggest("type: git lfs install")
	}
}

// identity checks that commits can be made, and signed if git is set to, with nobody there.
func (e *exam) identity(ctx context.Context) {
	ident, err := e.p.Repo.Run(ctx, "var", "GIT_COMMITTER_IDENT")
	if err != nil {
		e.fail("git does not know who you are").
			suggest(`type: git config --global user.name "Your Name" && git config --global user.email you@example.com`)
		return
	}
	who, _, _ := strings.Cut(ident, ">") // the time follows
	who += ">"
	author := e.p.Repo.Author(ctx)
	if e.failed(author.Err()) {
		return
	}
	if !author.Signs() {
		e.pass("commits are made as %s", who)
		return
	}
	if err := e.trySigning(ctx, author); err != nil {
		e.fail("commits cannot be signed unattended: %s", text.Line(err.Error())).
			suggest("unlock the key so that it needs no prompt, or turn commit.gpgSign off")
		return
	}
	e.pass("commits are made and signed as %s", who)
}

func (e *exam) trySigning(ctx context.Context, author git.Author) error {
	const timeout = 20 * time.Second // a prompt for a passphrase would wait for ever
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	tree, err := e.p.Repo.EmptyTree()
	if err != nil {
		return err
	}
	_, err = author.Commit(ctx, git.Commit{Tree: tree, Message: "Try signing\n"})
	return err
}
