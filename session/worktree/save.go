package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
)

// Session is what must be known of a session to tell its work from all else in its worktree.
type Session struct {
	Since   string // the commit that it started from
	Merging string // the commit whose merge it was handed, if any
	Branch  string
	Message string // for a commit of what it left uncommitted
	Trust   Trust
}

// Trust is how far a worktree's uncommitted files are taken for work. Unlike commits, they were never synced to disk.
type Trust int

// The degrees of trust.
const (
	TrustAll      Trust = iota // the session ended while we watched
	TrustNotBlank              // it was cut off, perhaps with its disk
	TrustNone                  // the machine has started again since
)

// Saved is a worktree's work, now all in git.
type Saved struct {
	Head      string   // the session's last commit
	Work      string   // Head, or a snapshot on top of it
	Leftovers []string // the files that only the snapshot has
	Keep      []string // snapshots of the submodules that were changed
	Stranded  string   // an edited submodule and its snapshot, if there is one: such edits cannot land
	LeftOut   []LeftOut
	StandsOn  []string // the commits of others that the session's own follow
	Merges    bool     // some of its own are merges, which may hold edits too
}

// Save puts everything in the worktree into git, whatever state the agent left git in. No hook runs.
// Its Work is "" if neither files nor commits are left.
func (s *Slot) Save(ctx context.Context, of Session) (Saved, error) {
	head, merging, err := s.collect(ctx, of)
	if err != nil || head == "" && !git.Exists(s.Git.Dir) {
		return Saved{Head: head}, err
	}
	saved, err := s.cleanHistory(ctx, of, cmp.Or(head, of.Since))
	if err != nil {
		return Saved{Head: head}, err
	}
	if git.Exists(s.Git.Dir) {
		if saved, err = s.saveFiles(ctx, saved, of, merging); err != nil {
			return saved, err
		}
	}
	aside, err1 := s.sideWork(ctx, of, saved.Work)
	edits, err2 := s.editsToSetup(saved.Work)
	saved.LeftOut = slices.Concat(saved.LeftOut, aside, edits)
	return saved, errors.Join(err1, err2)
}

// saveFiles adds what is not committed to the work, or keeps it beside the work.
func (s *Slot) saveFiles(ctx context.Context, saved Saved, of Session, merging []string) (Saved, error) {
	at, err := s.hidingInventory(ctx)
	if err != nil {
		return saved, err
	}
	committed, err := s.repo().Diff(of.Since, saved.Head)
	if err != nil {
		return saved, err
	}
	status, statusErr := at.Status(ctx, "--ignored=matching")
	if git.Killed(statusErr) {
		return saved, statusErr
	}
	var ignored []string
	status.Dirty = slices.DeleteFunc(status.Dirty, func(d git.Dirty) bool {
		if d.Ignored {
			ignored = append(ignored, d.Path)
		}
		return d.Ignored
	})
	repos := repositoriesIn(committed, status)
	allCommitted := statusErr == nil && status.Head == saved.Head && len(status.Dirty)+len(repos)+len(merging) == 0
	if allCommitted && len(ignored) == 0 {
		return saved, nil
	}
	index, err := s.readPrivateIndex(ctx, ignored)
	if err != nil {
		return saved, err
	}
	if !allCommitted || len(index.forced) > 0 {
		stage := staging{from: saved.Head, flags: []string{"--all"}, forced: index.forced}
		if stage.nested, err = s.keepSubmodules(ctx, &saved, repos, status); err != nil {
			return saved, err
		}
		if !git.Exists(s.dotGit()) { // it was partly deleted, so a missing file is no work of the agent's
			stage.flags, merging = []string{"--all", "--ignore-removal"}, nil
		}
		// The user's git directory serves, since the worktree's own may be broken.
		tree, err := s.writeTree(ctx, at.At(s.Git.Dir, s.repo().GitDir), stage)
		if err != nil {
			return saved, err
		}
		if saved, err = s.commitFiles(saved, of, snapshot{tree, merging, index.sparse}); err != nil {
			return saved, err
		}
	}
	leftOut, err := s.ignoredWork(saved.Work, ignored)
	saved.LeftOut = append(saved.LeftOut, leftOut...)
	return saved, err
}

// hidingInventory is our own git, made to ignore what setup made.
func (s *Slot) hidingInventory(ctx context.Context) (git.Checkout, error) {
	if len(s.inventory.Files) == 0 || !s.Intact() {
		return s.Git, nil
	}
	rules, err := s.ignoreRules(ctx)
	file := filepath.Join(s.Git.GitDir, "autobuild-exclude")
	err = errors.Join(err, os.WriteFile(file, []byte(rules), 0o666))
	return s.Git.WithSetting("core.excludesFile", file), err
}

// keepSubmodules stores the submodules among repos. It returns the others, whose files count as the work's own.
func (s *Slot) keepSubmodules(ctx context.Context, saved *Saved, repos []string, status git.Status) (nested []string, err error) {
	modules, err := s.repo().ReadFile(saved.Head, ".gitmodules")
	if err != nil {
		return nil, err
	}
	for _, dir := range repos {
		if !strings.Contains(string(modules), "= "+dir+"\n") {
			nested = append(nested, dir)
			continue
		}
		commit, err := s.keepSubmodule(ctx, dir)
		if err != nil {
			return nil, err
		}
		saved.Keep = append(saved.Keep, commit)
		if slices.Contains(status.Dirty, git.Dirty{Path: dir, Submodule: true, Edited: true}) {
			saved.Stranded = dir + " (kept in commit " + git.Short(commit) + ")"
		}
	}
	return nested, nil
}

// repositoriesIn lists the submodules and nested repositories that the work touched.
func repositoriesIn(committed []git.Change, status git.Status) (dirs []string) {
	for _, c := range committed {
		if c.New.Mode == git.ModeSubmodule {
			dirs = append(dirs, c.Path)
		}
	}
	for _, d := range status.Dirty {
		if dir, isRepo := strings.CutSuffix(d.Path, "/"); isRepo || d.Submodule {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// keepSubmodule stores a submodule's files, whose own repository goes with the worktree.
func (s *Slot) keepSubmodule(ctx context.Context, dir string) (string, error) {
	var tree string
	var err error
	if info, statErr := os.Lstat(filepath.Join(s.Git.Dir, dir)); statErr != nil || !info.IsDir() {
		tree, err = s.repo().EmptyTree()
	} else {
		tree, err = s.writeTree(ctx, s.Git.At(filepath.Join(s.Git.Dir, dir), s.repo().Location.Common), staging{flags: []string{"--all"}})
	}
	if err != nil {
		return "", err
	}
	return s.repo().WriteCommit(git.Commit{Tree: tree, Message: fmt.Sprintf("Files of the submodule %s\n", dir)})
}

// Aside is where SetAside puts the worktree.
func (s *Slot) Aside() string { return filepath.Join(s.pool.dir, "unsaved-"+string(s.owner)) }

// SetAside moves a worktree whose files git would not take to where nothing removes it.
func (s *Slot) SetAside() error {
	if err := os.Rename(s.Git.Dir, s.Aside()); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	_ = os.Remove(filepath.Join(s.Aside(), ".git"))
	return nil
}
