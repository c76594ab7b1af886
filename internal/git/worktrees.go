package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// ChangeWorktrees runs f while no other autobuild adds, removes or lists
// worktrees: git fails on one that is half made.
func (r *Repo) ChangeWorktrees(f func() error) error { return r.lockWorktrees((*flock.Flock).Lock, f) }

// WithWorktrees runs f, which has git look at every worktree, while none is half made.
func (r *Repo) WithWorktrees(f func() error) error { return r.lockWorktrees((*flock.Flock).RLock, f) }

func (r *Repo) lockWorktrees(take func(*flock.Flock) error, f func() error) error {
	if err := os.MkdirAll(r.Path("autobuild"), 0o777); err != nil {
		return err
	}
	lock := flock.New(r.Path("autobuild", "worktrees.flock"))
	if err := take(lock); err != nil {
		return err
	}
	defer lock.Close()
	return f()
}

// CheckedOut maps each checked-out branch, by full ref name, to its work tree.
func (r *Repo) CheckedOut(ctx context.Context) (map[string]Checkout, error) {
	var out string
	err := r.WithWorktrees(func() (err error) {
		out, err = r.Run(ctx, "worktree", "list", "--porcelain", "-z")
		return err
	})
	found := map[string]Checkout{}
	var dir string
	for _, line := range Fields(out) {
		key, value, _ := strings.Cut(line, " ")
		switch key {
		case "worktree":
			dir = value
		case "branch":
			found[value] = r.checkoutAt(dir)
		}
	}
	return found, err
}

// CheckoutOf is the work tree that is on a branch, given by full ref name. Its Dir is empty if none is.
func (r *Repo) CheckoutOf(ctx context.Context, branch string) (Checkout, error) {
	head, _ := os.ReadFile(filepath.Join(r.GitDir, "HEAD")) // if it cannot be read, git is asked
	if string(head) == "ref: "+branch+"\n" {
		return r.Checkout, nil // the usual answer, for no process start
	}
	all, err := r.CheckedOut(ctx)
	return all[branch], err
}

func (r *Repo) checkoutAt(dir string) Checkout {
	if dir == r.Dir || dir == r.GitDir { // git lists a submodule's checkout by its git directory
		return r.Checkout
	}
	dotGit := filepath.Join(dir, ".git")
	link, err := os.ReadFile(dotGit)
	if err != nil { // in the main work tree it is a folder
		return r.At(dir, dotGit)
	}
	gitDir := strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
	if !filepath.IsAbs(gitDir) {
		gitDir = filepath.Join(dir, gitDir)
	}
	return r.At(dir, gitDir)
}
