package worktree

import (
	"bytes"
	"context"
	"encoding/hex"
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
)

// readPrivate reads a file of the private git directory, once that has been pruned.
func (s *Slot) readPrivate(name string) string {
	file, err := ReadLog(filepath.Join(s.private(), name))
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 64<<20))
	return string(data)
}

// prune leaves only plain files and folders in the private git directory, and no pointer to other objects.
func (s *Slot) prune() error {
	err := filepath.WalkDir(s.private(), func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir():
			return os.Chmod(path, 0o755)
		case !d.Type().IsRegular():
			return os.Remove(path)
		}
		return nil
	})
	if objects := filepath.Join(s.private(), "objects"); err == nil && isDir(objects) {
		err = RemoveAll(filepath.Join(objects, "info"))
	}
	return err
}

func objectID(text string) string {
	text = strings.TrimSpace(text)
	if _, err := hex.DecodeString(text); err != nil || len(text) != 40 && len(text) != 64 {
		return ""
	}
	return text
}

func (s *Slot) privateHead() string {
	head := strings.TrimSpace(s.readPrivate("HEAD"))
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	if !symbolic || !filepath.IsLocal(ref) {
		return objectID(head)
	}
	if id := objectID(s.readPrivate(ref)); id != "" {
		return id
	}
	for line := range strings.Lines(s.readPrivate("packed-refs")) {
		if id, ok := strings.CutSuffix(strings.TrimSpace(line), " "+ref); ok {
			return objectID(id)
		}
	}
	return ""
}

// fetch copies an object and all that it reaches, beyond the commit since, out of
// the private directory. Each is hashed and checked again on its way in.
func (s *Slot) fetch(ctx context.Context, id, since string) error {
	if err := s.fetchLFS(); err != nil {
		return err
	}
	pack, err := os.Create(s.private() + ".pack")
	if err != nil {
		return err
	}
	defer func() { _ = errors.Join(pack.Close(), os.Remove(pack.Name())) }()
	cmd := s.repo().With(fmt.Sprintf("GIT_ALTERNATE_OBJECT_DIRECTORIES=%q", filepath.Join(s.private(), "objects"))).
		Command("-c", "pack.useBitmaps=false", "-c", "core.multiPackIndex=false", "pack-objects", "--quiet", "--revs", "--stdout", "--window=0")
	cmd.Stdin, cmd.Stdout = strings.NewReader(id+"\n^"+since+"\n^"+since+"^{tree}\n"), pack
	if err := proc.Run(ctx, cmd); err != nil {
		return err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = s.repo().Feed(ctx, pack, "unpack-objects", "-q", "--strict")
	return err
}

// collect makes the worktree's own git directory say what the private one says,
// and returns its HEAD. If the agent broke it, the files are all there is.
func (s *Slot) collect(ctx context.Context, since string) (head string, err error) {
	if head, err = s.head(); err != nil || !git.Exists(s.private()) {
		return head, err
	}
	if err := s.prune(); err != nil {
		return head, err
	}
	id := s.privateHead()
	if id != "" && id != head {
		if err := s.fetch(ctx, id, since); err != nil && (git.Killed(err) || proc.ExitCode(err) < 0 || s.pool.CheckDisk() != nil) {
			return head, err
		}
	}
	if commit, _ := s.repo().Resolve(id + "^{commit}"); id == "" || commit != id {
		return head, s.disarm(ctx, s.Git, since, head)
	}
	if !s.Intact() {
		return id, s.disarm(ctx, s.Git, id)
	}
	merging := objectID(s.readPrivate("MERGE_HEAD"))
	_ = os.Remove(filepath.Join(s.Git.GitDir, "index.lock")) // only a killed collect can have left one
	if _, err = s.Git.Run(ctx, "reset", "--quiet", id, "--"); err == nil && merging != "" {
		err = os.WriteFile(filepath.Join(s.Git.GitDir, "MERGE_HEAD"), []byte(merging+"\n"), 0o666)
	}
	if err != nil {
		return id, err
	}
	return id, s.disarm(ctx, s.Git) // reset reads a nested repository's HEAD, and starts nothing there
}

// disarm removes the .git of each repository that the index or the commits name,
// unless it is a submodule's as we made it. git would run itself in there, with that one's config.
func (s *Slot) disarm(ctx context.Context, at git.Checkout, commits ...string) error {
	if !isDir(at.Dir) {
		return nil
	}
	top, err := filepath.EvalSymlinks(at.Dir)
	if err != nil {
		return err
	}
	listing := ""
	if mayNameRepository(at.GitDir) {
		if listing, err = at.Run(ctx, "ls-files", "--stage", "-z"); err != nil && s.Intact() {
			return err
		}
	}
	for _, commit := range slices.Compact(slices.DeleteFunc(commits, func(id string) bool { return id == "" })) {
		tree, err := s.repo().Run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
		if err != nil {
			return err
		}
		listing += tree
	}
	for _, entry := range git.Fields(listing) {
		_, name, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(entry, "160000 ") || !filepath.IsLocal(name) {
			continue
		}
		dir := filepath.Join(top, name)
		if real, _ := filepath.EvalSymlinks(dir); real != dir || dir == top || !isDir(dir) {
			continue // git looks through no link either
		}
		if gitDir := s.moduleOf(dir); gitDir != "" && gitDir != at.GitDir {
			err = s.disarm(ctx, at.At(dir, gitDir))
		} else {
			err = RemoveAll(filepath.Join(dir, ".git"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mayNameRepository is false if no entry of the index has a submodule's mode, which every version of the format stores as these bytes.
func mayNameRepository(gitDir string) bool {
	index, err := os.ReadFile(filepath.Join(gitDir, "index"))
	for _, sign := range []string{"\x00\x00\xe0\x00", "link\x00", "sdir\x00"} { // a split or a sparse index has entries elsewhere
		if bytes.Contains(index, []byte(sign)) {
			return true
		}
	}
	return err != nil
}

// moduleOf is the git directory that dir's .git names, if that is one which no sandbox can write.
func (s *Slot) moduleOf(dir string) string {
	file, err := ReadLog(filepath.Join(dir, ".git"))
	if err != nil {
		return ""
	}
	defer file.Close()
	link, _ := io.ReadAll(io.LimitReader(file, 8<<10))
	path, ok := strings.CutPrefix(string(bytes.TrimRight(link, "\r\n")), "gitdir: ")
	if !filepath.IsAbs(path) {
		path = dir + "/" + path // not cleaned, so that links resolve as they do for git
	}
	if path, _ = filepath.EvalSymlinks(path); !ok || !strings.HasPrefix(path, s.Git.GitDir+"/modules/") {
		return ""
	}
	return path
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

const messageFile = "COMMIT_EDITMSG"

// MessageFile is where commit hooks find the message, as they see it.
func (s *Slot) MessageFile() string { return filepath.Join(s.Git.GitDir, messageFile) }

// Staged is the tree in the index and the message in MessageFile, as hooks have left them.
func (s *Slot) Staged(ctx context.Context) (tree, message string, err error) {
	if !git.Exists(s.private()) {
		data, readErr := os.ReadFile(s.MessageFile())
		tree, err = s.Git.Run(ctx, "write-tree")
		return tree, string(data), errors.Join(readErr, err)
	}
	failure, err := s.Run(ctx, []string{`git write-tree >"$(git rev-parse --git-dir)/STAGED"`}, io.Discard)
	if failure != nil {
		return "", "", fmt.Errorf("the hooks left an index that git cannot store: %s", failure.Output)
	} else if err = errors.Join(err, s.prune()); err != nil {
		return "", "", err
	}
	tree = objectID(s.readPrivate("STAGED"))
	return tree, s.readPrivate(messageFile), s.fetch(ctx, tree, s.start)
}
