package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
)

// Saved is a worktree's work, now all in git.
type Saved struct {
	Head      string   // where HEAD was
	Work      string   // Head, or a snapshot on top of it
	Leftovers []string // the files that only the snapshot has
	Keep      []string // snapshots of the submodules that were changed
	Stranded  string   // an edited submodule and its snapshot, if there is one: such edits cannot land
}

// Save puts everything in the worktree into git, whatever state the agent left
// git in. since is the commit that the work stands on. No hook runs and nothing is signed.
func (s *Slot) Save(ctx context.Context, since, message string) (Saved, error) {
	saved, err := s.save(ctx, since, message)
	if len(s.pool.config.Setup) > 0 && (err != nil || s.start == "" || s.setupInputsDiffer(s.start, saved.Work)) {
		_ = os.Remove(filepath.Join(s.Git.GitDir, setupStamp)) // the agent may have installed other things
	}
	return saved, err
}

func (s *Slot) save(ctx context.Context, since, message string) (Saved, error) {
	repo := s.repo()
	_ = os.Remove(filepath.Join(s.Git.GitDir, spotlessStamp)) // a Peek may have left it
	head, err := s.collect(ctx, since)
	saved := Saved{Head: head, Work: head}
	if err != nil || !git.Exists(s.Git.Dir) {
		return saved, err
	}
	if head == "" { // an orphan branch, or no git directory at all: the files are all there is
		saved.Head, saved.Work = since, since
	}
	committed, err := repo.Diff(since, saved.Head)
	if err != nil {
		return saved, err
	}
	status, statusErr := s.Git.Status(ctx)
	repos := repositoriesIn(committed, status)
	merging, _ := os.ReadFile(filepath.Join(s.Git.GitDir, "MERGE_HEAD"))
	if head != "" && statusErr == nil && len(status.Dirty)+len(repos)+len(merging) == 0 && s.Intact() {
		_ = os.WriteFile(filepath.Join(s.Git.GitDir, spotlessStamp), []byte(head), 0o666)
		return saved, nil
	}
	if !git.Exists(filepath.Join(s.Git.Dir, ".git")) {
		// It was partly deleted, so a missing file is no work of the agent's.
		return s.snapshot(ctx, saved, message, nil, nil, "--ignore-removal")
	}
	var nested []string
	for _, dir := range repos {
		if modules, _ := repo.ReadFile(saved.Head, ".gitmodules"); !strings.Contains(string(modules), "= "+dir+"\n") {
			nested = append(nested, dir)
		} else if commit, err := s.keepSubmodule(ctx, dir); err != nil {
			return saved, err
		} else {
			saved.Keep = append(saved.Keep, commit)
			if slices.Contains(status.Dirty, git.Dirty{Path: dir, Submodule: true, Edited: true}) {
				saved.Stranded = dir + " (kept in commit " + git.Short(commit) + ")"
			}
		}
	}
	return s.snapshot(ctx, saved, message, nested, strings.Fields(string(merging)))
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

func (s *Slot) snapshot(ctx context.Context, saved Saved, message string, nested, merging []string, addFlags ...string) (Saved, error) {
	// The user's git directory serves, since the worktree's own may be broken. The index is ours.
	tree, err := s.writeTree(ctx, s.Git.At(s.Git.Dir, s.repo().Location.Common), saved.Head, nested, addFlags...)
	if err != nil {
		return saved, err
	}
	return s.commitTree(saved, tree, message, merging)
}

// commitTree puts a tree of the worktree's files on top of its HEAD, if they differ.
func (s *Slot) commitTree(saved Saved, tree, message string, merging []string) (Saved, error) {
	repo := s.repo()
	changes, err := repo.Diff(saved.Head, tree)
	if err != nil {
		return saved, err
	}
	undo := map[string]git.Entry{}
	for _, c := range changes {
		if slices.Contains(s.litter, c) {
			undo[c.Path] = c.Old
		} else {
			saved.Leftovers = append(saved.Leftovers, c.Path)
		}
	}
	parents := []string{saved.Head}
	for _, other := range merging {
		if id, _ := repo.Resolve(other + "^{commit}"); id == other {
			parents = append(parents, id)
		}
	}
	if len(saved.Leftovers) == 0 && len(parents) == 1 {
		return saved, nil
	} else if len(saved.Leftovers) == 0 {
		saved.Leftovers = []string{"(an unfinished merge)"}
	}
	if tree, err = repo.Edit(tree, undo); err == nil {
		saved.Work, err = repo.WriteCommit(git.Commit{Tree: tree, Parents: parents, Message: message})
	}
	return saved, err
}

// writeTree stores the files of a work tree, on top of the commit from if there
// is one. The folders in nested are repositories whose files count as our own.
func (s *Slot) writeTree(ctx context.Context, at git.Checkout, from string, nested []string, addFlags ...string) (string, error) {
	index := filepath.Join(s.pool.dir, s.name+".index")
	_ = os.Remove(index + ".lock")
	_ = os.Remove(index)
	defer os.Remove(index)
	at = at.With("GIT_INDEX_FILE="+index, "GIT_LITERAL_PATHSPECS=1")
	if from != "" {
		// git looks inside a repository if the index already has a file of it, so each gets a stand-in.
		edits := map[string]git.Entry{}
		for _, dir := range nested {
			// The .git of one that a sandbox made is gone by now.
			if git.Exists(filepath.Join(at.Dir, dir, ".git")) || git.Exists(s.private()) && isDir(filepath.Join(at.Dir, dir)) {
				blob, err := s.repo().Write("blob", nil)
				if err != nil {
					return "", err
				}
				edits[dir+"/.autobuild-nested"] = git.Entry{Mode: git.ModeFile, ID: blob}
			}
		}
		tree, err := s.repo().Edit(from, edits)
		if err == nil {
			_, err = at.Run(ctx, "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "read-tree", tree)
		}
		if err != nil {
			return "", err
		}
	}
	if _, err := at.Run(ctx, append([]string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "add", "--all"}, addFlags...)...); err != nil {
		return "", err
	}
	return at.Run(ctx, "write-tree")
}

// keepSubmodule stores a submodule's files, whose own repository goes with the worktree.
func (s *Slot) keepSubmodule(ctx context.Context, dir string) (string, error) {
	var tree string
	var err error
	if info, statErr := os.Lstat(filepath.Join(s.Git.Dir, dir)); statErr != nil || !info.IsDir() {
		tree, err = s.repo().EmptyTree()
	} else {
		tree, err = s.writeTree(ctx, s.Git.At(filepath.Join(s.Git.Dir, dir), s.repo().Location.Common), "", nil)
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
