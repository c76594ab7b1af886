package worktree

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
)

// staging says which of a work tree's files go into a tree.
type staging struct {
	from   string   // the commit to start from, if any
	flags  []string // for git add
	nested []string // repositories whose files count as our own
	forced []string // ignored files that go in all the same
}

// writeTree stores the files of a work tree. The index is one of its own.
func (s *Slot) writeTree(ctx context.Context, at git.Checkout, stage staging) (string, error) {
	index := filepath.Join(s.pool.dir, s.name+".index")
	// These are there only if the last save was killed.
	_ = os.Remove(index + ".lock")
	_ = os.Remove(index)
	defer os.Remove(index)
	at = at.With("GIT_INDEX_FILE="+index, "GIT_LITERAL_PATHSPECS=1").
		WithSetting("core.sparseCheckout", "false").
		WithSetting("core.splitIndex", "false")
	if stage.from != "" {
		tree, err := s.withPlaceholders(at.Dir, stage)
		if err != nil {
			return "", err
		}
		if _, err := at.Run(ctx, "read-tree", tree); err != nil {
			return "", err
		}
	}
	if _, err := at.Run(ctx, append([]string{"add"}, stage.flags...)...); err != nil {
		return "", err
	}
	if len(stage.forced) > 0 {
		_, err := at.Feed(ctx, pathList(stage.forced), "update-index", "--add", "--remove", "-z", "--stdin")
		if err != nil {
			return "", err
		}
	}
	return at.Run(ctx, "write-tree")
}

// withPlaceholders gives each nested repository a file, since git looks inside one only if the index has a file of it.
func (s *Slot) withPlaceholders(top string, stage staging) (string, error) {
	edits := map[string]git.Entry{}
	for _, dir := range stage.nested {
		if !isDir(filepath.Join(top, dir)) {
			continue
		}
		blob, err := s.repo().Write("blob", nil)
		if err != nil {
			return "", err
		}
		edits[dir+"/.autobuild-nested"] = git.Entry{Mode: git.ModeFile, ID: blob}
	}
	return s.repo().Edit(stage.from, edits)
}

// privateIndex is what only the session's own index can tell of its files.
type privateIndex struct {
	sparse map[string]bool // missing because of a sparse checkout, and not deleted
	forced []string        // ignored, and staged all the same
}

func (s *Slot) readPrivateIndex(ctx context.Context, ignored []string) (privateIndex, error) {
	index := privateIndex{sparse: map[string]bool{}}
	at := s.Git.At(s.Git.Dir, s.repo().GitDir).With("GIT_INDEX_FILE=" + filepath.Join(s.private(), "index"))
	out, err := at.WithSetting("core.sparseCheckout", "false").Run(ctx, "ls-files", "-t", "-z")
	if s.isOurFault(err) {
		return index, err
	}
	isIgnored := map[string]bool{}
	for _, name := range ignored {
		isIgnored[strings.TrimSuffix(name, "/")] = true
	}
	for _, line := range git.Fields(out) {
		tag, name, _ := strings.Cut(line, " ")
		if tag == "S" {
			index.sparse[name] = true
		}
		if s.inventory.has(name) {
			continue
		}
		for dir := name; filepath.IsLocal(dir) && dir != "."; dir = filepath.Dir(dir) {
			if isIgnored[dir] {
				index.forced = append(index.forced, name)
			}
		}
	}
	return index, nil
}

// snapshot is a worktree's files, with what git was in the middle of.
type snapshot struct {
	tree    string
	merging []string
	sparse  map[string]bool
}

// commitFiles puts the files that are the session's work on top of its last commit, if they differ.
func (s *Slot) commitFiles(saved Saved, of Session, files snapshot) (Saved, error) {
	changes, err := s.repo().Diff(saved.Head, files.tree)
	if err != nil {
		return saved, err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool {
		notCheckedOut := c.New.ID == "" && files.sparse[c.Path]
		return s.inventory.made(c) || notCheckedOut
	})
	damaged, err := s.possiblyDamaged(changes, of.Trust, len(files.merging) > 0)
	if err != nil {
		return saved, err
	}
	if len(damaged) > 0 {
		kept, err := s.commitChanges(changes, []string{saved.Head}, of.Message)
		if err != nil {
			return saved, err
		}
		what := "uncommitted changes to " + text.List(git.Paths(damaged)) + ", which a crash may have damaged"
		saved.LeftOut = append(saved.LeftOut, LeftOut{What: what, Commit: kept, Needed: true})
		changes = slices.DeleteFunc(changes, func(c git.Change) bool { return slices.Contains(damaged, c) })
		files.merging = nil
	}
	merged, err := s.existingCommits(files.merging)
	if err != nil {
		return saved, err
	}
	if len(changes) == 0 && len(merged) == 0 {
		return saved, nil
	}
	saved.Leftovers = git.Paths(changes)
	if len(changes) == 0 {
		saved.Leftovers = []string{"(an unfinished merge)"}
	}
	saved.Merges = saved.Merges || len(merged) > 0
	saved.StandsOn = append(saved.StandsOn, merged...)
	parents := append([]string{saved.Head}, merged...)
	saved.Work, err = s.commitChanges(changes, parents, of.Message)
	return saved, err
}

// existingCommits picks the ids that name a commit of the repository.
func (s *Slot) existingCommits(ids []string) ([]string, error) {
	var commits []string
	for _, id := range ids {
		commit, err := s.repo().Resolve(id + "^{commit}")
		if err != nil {
			return nil, err
		}
		if commit == id {
			commits = append(commits, id)
		}
	}
	return commits, nil
}

func (s *Slot) commitChanges(changes []git.Change, parents []string, message string) (string, error) {
	edits := map[string]git.Entry{}
	for _, c := range changes {
		if _, replaced := edits[c.Path]; !replaced || c.New.ID != "" {
			edits[c.Path] = c.New
		}
	}
	tree, err := s.repo().Edit(parents[0], edits)
	if err != nil {
		return "", err
	}
	return s.repo().WriteCommit(git.Commit{Tree: tree, Parents: parents, Message: message})
}

// possiblyDamaged picks the changes that a power cut may have made. A merge is picked whole or not at all.
func (s *Slot) possiblyDamaged(changes []git.Change, trust Trust, merging bool) ([]git.Change, error) {
	if trust == TrustAll {
		return nil, nil
	}
	if trust == TrustNone {
		return slices.Clone(changes), nil
	}
	blank, err := s.blankFiles(changes)
	if err != nil {
		return nil, err
	}
	if merging && len(blank) > 0 {
		return slices.Clone(changes), nil
	}
	return blank, nil
}

// blankFiles picks the files that are empty or filled with zeros, as a power cut leaves those that were never synced.
func (s *Slot) blankFiles(changes []git.Change) ([]git.Change, error) {
	var blank []git.Change
	for _, c := range changes {
		meantToBeEmpty := c.Old.ID == "" && slices.Contains(emptyByDesign, filepath.Base(c.Path))
		if !c.New.IsFile() || meantToBeEmpty {
			continue
		}
		err := s.repo().ReadAll([]string{c.New.ID}, 0, func(_ int, o git.Object) {
			if len(bytes.Trim(o.Head, "\x00")) == 0 {
				blank = append(blank, c)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return blank, nil
}
