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
	_ = os.Remove(index + ".lock")
	_ = os.Remove(index)
	defer os.Remove(index)
	at = at.With("GIT_INDEX_FILE="+index, "GIT_LITERAL_PATHSPECS=1").
		WithSetting("core.sparseCheckout", "false").WithSetting("core.splitIndex", "false")
	if stage.from != "" {
		tree, err := s.withStandIns(at.Dir, stage)
		if err == nil {
			_, err = at.Run(ctx, "read-tree", tree)
		}
		if err != nil {
			return "", err
		}
	}
	_, err := at.Run(ctx, append([]string{"add"}, stage.flags...)...)
	if err == nil && len(stage.forced) > 0 {
		_, err = at.Feed(ctx, pathList(stage.forced), "update-index", "--add", "--remove", "-z", "--stdin")
	}
	if err != nil {
		return "", err
	}
	return at.Run(ctx, "write-tree")
}

// withStandIns gives each nested repository a file, since git looks inside one only if the index has a file of it.
func (s *Slot) withStandIns(top string, stage staging) (string, error) {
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
		for dir := name; filepath.IsLocal(dir) && dir != "."; dir = filepath.Dir(dir) {
			if _, bySetup := s.inventory.Files[name]; isIgnored[dir] && !bySetup {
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
	repo := s.repo()
	changes, err := repo.Diff(saved.Head, files.tree)
	if err != nil {
		return saved, err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool {
		return s.inventory.made(c) || c.New.ID == "" && files.sparse[c.Path]
	})
	doubted, err := s.doubted(changes, of.Trust, len(files.merging) > 0)
	if err != nil {
		return saved, err
	}
	if len(doubted) > 0 {
		kept, err := s.commitChanges(changes, []string{saved.Head}, of.Message)
		if err != nil {
			return saved, err
		}
		what := "uncommitted changes to " + text.List(git.Paths(doubted)) + ", which a crash may have damaged"
		saved.LeftOut = append(saved.LeftOut, LeftOut{what, kept, true})
		changes = slices.DeleteFunc(changes, func(c git.Change) bool { return slices.Contains(doubted, c) })
		files.merging = nil
	}
	parents := []string{saved.Head}
	for _, other := range files.merging {
		id, err := repo.Resolve(other + "^{commit}")
		if err != nil {
			return saved, err
		}
		if id == other {
			parents = append(parents, id)
		}
	}
	if len(changes) == 0 && len(parents) == 1 {
		return saved, nil
	}
	saved.Leftovers, saved.Merges = git.Paths(changes), saved.Merges || len(parents) > 1
	saved.StandsOn = append(saved.StandsOn, parents[1:]...)
	if len(changes) == 0 {
		saved.Leftovers = []string{"(an unfinished merge)"}
	}
	saved.Work, err = s.commitChanges(changes, parents, of.Message)
	return saved, err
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

// doubted picks the changes that a power cut may have made. It leaves a file
// that was never synced empty, or filled with zeros. A merge is doubted whole or not at all.
func (s *Slot) doubted(changes []git.Change, trust Trust, merging bool) (doubted []git.Change, err error) {
	switch trust {
	case TrustAll:
		return nil, nil
	case TrustNone:
		return slices.Clone(changes), nil
	case TrustNotBlank:
	}
	for _, c := range changes {
		if !c.New.IsFile() || c.Old.ID == "" && slices.Contains(emptyByDesign, filepath.Base(c.Path)) {
			continue
		}
		err := s.repo().ReadAll([]string{c.New.ID}, 0, func(_ int, o git.Object) {
			if len(bytes.Trim(o.Head, "\x00")) == 0 {
				doubted = append(doubted, c)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	if merging && len(doubted) > 0 {
		return slices.Clone(changes), nil
	}
	return doubted, nil
}
