package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/sandbox"
)

// Opened is the worktree in which a person works on a task. It is set up like a slot, in the place where it stays,
// since what setup makes may hold its path. Then it becomes an ordinary worktree of the user's repository.
type Opened struct{ slot *Slot }

// OpenedDir is where a task's worktree is made.
func (p *Pool) OpenedDir(task string) string { return filepath.Join(p.dir+".open", "open-"+task) }

// Opened is the worktree at dir, which need not exist.
func (p *Pool) Opened(dir string) Opened {
	s := p.slot(int(ForSession), nil, proc.NewOwner())
	s.moveTo(dir)
	return Opened{s}
}

func (s *Slot) moveTo(dir string) {
	s.name = filepath.Base(dir)
	s.Git = s.Git.At(dir, s.repo().Path("worktrees", s.name))
}

// Make checks a commit out on a branch, which it moves there, and does copy and setup as for a session.
// A worktree whose setup has failed is still of use.
func (o Opened) Make(ctx context.Context, task, commit, branch string, log io.Writer) (*Failure, error) {
	// Setup gets a slot's number, and whoever takes that slot next ends what a kill leaves running.
	s, err := o.slot.pool.Take(ForSession, proc.NewOwner())
	if err != nil {
		return nil, err
	}
	defer s.Release()
	s.moveTo(o.slot.Git.Dir)
	s.Task = task
	if err := errors.Join(o.Remove(), os.MkdirAll(filepath.Dir(s.Git.Dir), 0o700)); err != nil {
		return nil, err
	}
	if git.Exists(s.Git.GitDir) {
		return nil, fmt.Errorf("another worktree is named %s; see: git worktree list", s.name)
	}
	if err := s.Checkout(context.WithoutCancel(ctx), commit, branch); err != nil {
		return nil, err
	}
	failure, err := s.Prepare(ctx, log)
	if err != nil {
		return nil, err
	}
	return failure, s.handOver()
}

// handOver puts the repository in the place of the private git directory, and so drops any hook or setting of setup's.
func (s *Slot) handOver() error {
	root, err := os.OpenRoot(s.Git.Dir) // setup may have left links
	if err != nil {
		return err
	}
	defer root.Close()
	_ = root.RemoveAll(hooksFolder) // git does not look there any more
	return errors.Join(
		RemoveAll(s.private()),
		RemoveAll(s.dotGit()),
		root.WriteFile(".git", []byte("gitdir: "+s.Git.GitDir+"\n"), 0o666),
		s.Git.StandIn(s.repo().Dir),
	)
}

// Remove deletes the worktree, whatever it holds.
func (o Opened) Remove() (err error) {
	s := o.slot
	registeredAt := filepath.Dir(strings.TrimSpace(readText(filepath.Join(s.Git.GitDir, "gitdir"))))
	isElsewhere := filepath.Base(filepath.Dir(registeredAt)) != filepath.Base(filepath.Dir(s.Git.Dir))
	if registeredAt == "." || !isElsewhere { // a person may have moved it, or named another alike
		err = s.removeGitDir()
	}
	for _, dir := range s.folders() {
		err = errors.Join(err, RemoveAll(dir))
	}
	_ = os.Remove(filepath.Dir(s.Git.Dir)) // only if it is empty
	return err
}

// Busy says why the worktree cannot be moved or removed without disturbing a person's git, or is "".
func (o Opened) Busy(ctx context.Context, branch string) (string, error) {
	at := o.slot.Git
	for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"} {
		if git.Exists(filepath.Join(at.GitDir, name)) {
			return "git is in the middle of something there", nil
		}
	}
	if !o.slot.Intact() {
		return "git no longer knows it", nil
	}
	current, err := at.CurrentBranch(ctx)
	if current != branch {
		return "it is not on " + branch, err
	}
	return "", err
}

// edits lists what a person has changed and not committed. Of the files that git ignores, only copies count.
func (o Opened) edits(ctx context.Context) (names []string, err error) {
	s := o.slot
	s.loadInventory()
	status, err := s.Git.Status(ctx)
	if err != nil {
		return nil, err
	}
	bySetup, err := s.setupsEdits(ctx, status.Head)
	for _, d := range status.Dirty {
		isSetups := d.Untracked && s.isAsSetupLeft(d.Path) || slices.Contains(bySetup, d.Path)
		if !isSetups {
			names = append(names, d.Path)
		}
	}
	return append(names, s.editedCopies()...), err
}

// editedCopies lists the new and changed files among those that the copy setting names, apart from packages.
func (s *Slot) editedCopies() (names []string) {
	visit := func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil: // a copy that is gone holds no edit
		case d.IsDir() && slices.Contains(dependencyFolders, d.Name()):
			return fs.SkipDir
		case !d.IsDir() && !s.isAsSetupLeft(name):
			names = append(names, name)
		}
		return nil
	}
	for _, name := range s.pool.Copies() {
		_ = fs.WalkDir(os.DirFS(s.Git.Dir), name, visit) // visit returns no error
	}
	return names
}

func (s *Slot) isAsSetupLeft(name string) bool {
	info, err := os.Lstat(filepath.Join(s.Git.Dir, name))
	return err == nil && s.inventory.Files[name] == stateOf(fs.FileInfoToDirEntry(info))
}

// setupsEdits lists the tracked files that are as setup has changed them.
func (s *Slot) setupsEdits(ctx context.Context, head string) ([]string, error) {
	if len(s.inventory.Edits) == 0 {
		return nil, nil
	}
	s.start = head
	edits, err := s.trackedEdits(ctx)
	isPersons := func(c git.Change) bool { return !slices.Contains(s.inventory.Edits, c) }
	return git.Paths(slices.DeleteFunc(edits, isPersons)), err
}

// InProgress says what a person has begun in the worktree and not committed, or is "".
func (o Opened) InProgress(ctx context.Context, branch string) (string, error) {
	why, err := o.Busy(ctx, branch)
	if why != "" || err != nil {
		return why, err
	}
	edits, err := o.edits(ctx)
	if len(edits) > 0 {
		return "it has uncommitted changes to " + text.List(edits), err
	}
	return "", err
}

// Kept says why the worktree must not be removed, or is "" if it is idle and clean.
func (o Opened) Kept(ctx context.Context, branch string) (string, error) {
	why, err := o.InProgress(ctx, branch)
	switch {
	case why != "":
		return why, err
	case git.Exists(filepath.Join(o.slot.Git.GitDir, "locked")):
		return "it is locked", err
	case isInUse(o.slot.Git.Dir):
		return "a shell or a program is in it", err
	}
	return "", err
}

// isInUse reports whether a folder holds the working directory of this process or, on Linux, of any other.
func isInUse(dir string) bool {
	places, _ := filepath.Glob("/proc/[0-9]*/cwd") // the pattern is well formed
	here, _ := os.Getwd()                          // with none, it is in no folder
	dir = sandbox.Resolve(dir)
	return slices.ContainsFunc(append(places, here), func(place string) bool {
		return sandbox.Within(sandbox.Resolve(place), dir)
	})
}

// Update changes the files and the index from one commit to another, and keeps a person's edits.
// If one is in the way it changes nothing. The caller then moves the branch. After a kill it can be repeated.
func (o Opened) Update(ctx context.Context, from, to string) error {
	at := o.slot.Git
	_, _ = at.Run(ctx, "update-index", "-q", "--refresh") // it fails if there are edits
	_, err := at.Run(ctx, "read-tree", "-m", "-u", from, to)
	return err
}
