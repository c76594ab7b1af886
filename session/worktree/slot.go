package worktree

import (
	"errors"
	"os"
	"path/filepath"

	"autobuild/backlog/store"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/proc"
)

// Slot is a worktree on loan.
type Slot struct {
	N   int // unique among running sessions and checks
	Git git.Checkout
	// Task, if set, names the slot's containers.
	Task string
	// Unready says why the submodules could not be checked out. Prepare reports it as a failed setup.
	Unready *Failure
	// RefusedHosts are those that the sandbox has kept from the shell commands that ran here.
	RefusedHosts []string

	name   string
	pool   *Pool
	lease  *store.Lease
	owner  proc.Owner
	made   bool
	start  string // the commit that was checked out
	branch string
	isTwin bool

	refs       string // for the private git directory
	redirect   *redirect
	inventory  inventory
	submodules []git.Checkout // those that are checked out, at any depth
}

func (s *Slot) repo() *git.Repo { return s.pool.store.Repo }

func (s *Slot) use() Use { return Use(s.N) % uses }

func (s *Slot) sandboxed() bool { return s.pool.Sandbox().On() }

// isPreview reports whether the slot is from PreviewSlot. Nothing is written for such a one.
func (s *Slot) isPreview() bool { return s.lease == nil }

// Owner marks all that runs in the slot.
func (s *Slot) Owner() proc.Owner { return s.owner }

// home is HOME in a sandbox.
func (s *Slot) home() string { return s.Git.Dir + ".home" }

// SandboxHome is the folder that commands in a sandbox have as HOME, or "" if none has run in one.
func (s *Slot) SandboxHome() string {
	if !git.Exists(s.home()) {
		return ""
	}
	return s.home()
}

// cache is ~/.cache in a sandbox. A twin has its own, which is removed with it.
func (s *Slot) cache() string {
	if s.isTwin {
		return s.twinCache()
	}
	return s.pool.cache(s.use())
}

func (s *Slot) twinCache() string { return s.Git.Dir + ".cache" }

// EmptyHome removes what earlier commands left in HOME. Setup may have left something too, so Destroy the slot after.
func (s *Slot) EmptyHome() error { return RemoveAll(s.home()) }

// WatcherDir is a folder beside the worktree, and removed with it, in which a Watcher may keep its files.
func (s *Slot) WatcherDir() string { return filepath.Join(s.helpers(), "watcher") }

func (s *Slot) exists() bool {
	return git.Exists(s.Git.Dir) || git.Exists(s.Git.GitDir) || git.Exists(s.private())
}

// Intact reports whether the worktree is still there. A power cut can leave its git directory's files empty.
func (s *Slot) Intact() bool {
	for _, name := range []string{"HEAD", "commondir"} {
		info, err := os.Stat(filepath.Join(s.Git.GitDir, name))
		if err != nil || info.Size() == 0 {
			return false
		}
	}
	return git.Exists(s.dotGit())
}

// Vanished reports whether the worktree was there, and has been deleted since.
func (s *Slot) Vanished() bool { return s.made && !s.Intact() }

// Rebasing is the commit from which an unfinished rebase in the worktree began, or "".
func (s *Slot) Rebasing() string {
	for _, dir := range []string{"rebase-merge", "rebase-apply"} {
		if id := objectID(s.readPrivate(dir + "/orig-head")); id != "" {
			return git.Short(id)
		}
	}
	return ""
}

// Detach frees the worktree's branch, so that a person can check it out.
func (s *Slot) Detach() {
	_ = os.Remove(filepath.Join(s.Git.GitDir, "HEAD.lock")) // there only if git was killed
	head, err := s.head()
	if err == nil && head != "" && s.repo().Detach(s.name, head) == nil {
		return
	}
	// This frees the branch too, and the next user makes the worktree anew. There is no third way to try.
	_ = s.removeGitDir()
}

func (s *Slot) head() (string, error) { return s.repo().Resolve("worktrees/" + s.name + "/HEAD") }

// MarkUnsaved records that the worktree may from now on hold work that git does not.
// Nothing reuses or removes it until it is released.
func (s *Slot) MarkUnsaved() error { return s.lease.Sign(store.Holder{Owner: s.owner, Unsaved: true}) }

// Release gives the worktree back for reuse.
func (s *Slot) Release() { s.lease.Release() }

// Abandon leaves the worktree as a killed holder would.
func (s *Slot) Abandon() { s.lease.Abandon() }

// Destroy removes the worktree and gives the slot back.
func (s *Slot) Destroy() error {
	// Signed, so that a half-removed worktree is never reused.
	if err := errors.Join(s.lease.Sign(store.Holder{Owner: proc.NewOwner()}), s.remove()); err != nil {
		s.Abandon()
		return err
	}
	s.Release()
	return nil
}

func (s *Slot) remove() error {
	if !s.exists() {
		return nil
	}
	err := s.removeGitDir()
	crash.Point("worktree-half-removed")
	for _, dir := range s.folders() {
		err = errors.Join(err, RemoveAll(dir))
	}
	return err
}

// folders are all in which the slot's commands may leave something, apart from the shared cache.
func (s *Slot) folders() []string {
	return []string{s.Git.Dir, s.home(), s.twinCache(), s.helpers(), s.private()}
}

// removeGitDir makes the repository forget the worktree.
func (s *Slot) removeGitDir() error {
	return s.repo().ChangeWorktrees(func() error { return RemoveAll(s.Git.GitDir) })
}
