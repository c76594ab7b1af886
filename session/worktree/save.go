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
	if err != nil {
		return Saved{Head: head}, err
	}
	if head == "" && !git.Exists(s.Git.Dir) {
		return Saved{}, nil
	}
	saved, err := s.cleanHistory(ctx, of, cmp.Or(head, of.Since))
	if err != nil {
		return Saved{Head: head}, err
	}
	if git.Exists(s.Git.Dir) {
		committed := saved
		saved, err = s.saveFiles(ctx, saved, of, merging)
		if err != nil {
			return saved, err
		}
		saved, err = s.cleanSnapshot(ctx, of, committed, saved)
		if err != nil {
			return saved, err
		}
	}
	// Each is kept even if the other fails.
	aside, asideErr := s.sideWork(ctx, of, saved.Work)
	edits, editsErr := s.editsToSetup(saved.Work)
	saved.LeftOut = slices.Concat(saved.LeftOut, aside, edits)
	return saved, errors.Join(asideErr, editsErr)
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
	// If git cannot give a status, the files are saved without one.
	status, statusErr := at.Status(ctx, "--ignored=matching")
	if git.Killed(statusErr) {
		return saved, statusErr
	}
	var ignored []string
	status.Dirty, ignored = splitIgnored(status.Dirty)
	repos := repositoriesIn(committed, status)
	isClean := statusErr == nil && status.Head == saved.Head && len(status.Dirty) == 0
	allCommitted := isClean && len(repos) == 0 && len(merging) == 0
	if allCommitted && len(ignored) == 0 {
		return saved, nil
	}
	index, err := s.readPrivateIndex(ctx, ignored)
	if err != nil {
		return saved, err
	}
	if !allCommitted || len(index.forced) > 0 {
		stage := staging{from: saved.Head, flags: []string{"--all"}, forced: index.forced}
		stage.nested, err = s.keepSubmodules(ctx, &saved, repos, status)
		if err != nil {
			return saved, err
		}
		if !git.Exists(s.dotGit()) { // it was partly deleted, so a missing file is no work of the agent's
			stage.flags = append(stage.flags, "--ignore-removal")
			merging = nil
		}
		// The user's git directory serves, since the worktree's own may be broken.
		tree, err := s.writeTree(ctx, at.At(s.Git.Dir, s.repo().GitDir), stage)
		if err != nil {
			return saved, err
		}
		files := snapshot{tree: tree, merging: merging, sparse: index.sparse}
		saved, err = s.commitFiles(saved, of, files)
		if err != nil {
			return saved, err
		}
	}
	leftOut, err := s.ignoredWork(saved.Work, ignored)
	saved.LeftOut = append(saved.LeftOut, leftOut...)
	return saved, err
}

func splitIgnored(all []git.Dirty) (dirty []git.Dirty, ignored []string) {
	for _, d := range all {
		if d.Ignored {
			ignored = append(ignored, d.Path)
		} else {
			dirty = append(dirty, d)
		}
	}
	return dirty, ignored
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
func (s *Slot) keepSubmodules(ctx context.Context, saved *Saved, repos []string, status git.Status) ([]string, error) {
	modules, err := s.repo().ReadFile(saved.Head, ".gitmodules")
	if err != nil {
		return nil, err
	}
	var nested []string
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
	tree, err := s.submoduleTree(ctx, filepath.Join(s.Git.Dir, dir))
	if err != nil {
		return "", err
	}
	return s.repo().WriteCommit(git.Commit{Tree: tree, Message: fmt.Sprintf("Files of the submodule %s\n", dir)})
}

func (s *Slot) submoduleTree(ctx context.Context, dir string) (string, error) {
	if !isDir(dir) {
		return s.repo().EmptyTree()
	}
	at := s.Git.At(dir, s.repo().Location.Common)
	return s.writeTree(ctx, at, staging{flags: []string{"--all"}})
}

// Aside is where SetAside puts the worktree.
func (s *Slot) Aside() string { return filepath.Join(s.pool.dir, "unsaved-"+string(s.owner)) }

// SetAside moves a worktree whose files git would not take to where nothing removes it.
func (s *Slot) SetAside() error {
	if err := os.Rename(s.Git.Dir, s.Aside()); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	_ = os.Remove(filepath.Join(s.Aside(), ".git")) // the files are safe with or without it
	return nil
}
