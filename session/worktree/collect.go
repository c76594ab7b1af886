package worktree

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/proc"
)

// readPrivate reads a file of the private git directory, once that has been pruned.
func (s *Slot) readPrivate(name string) string {
	return readUntrusted(filepath.Join(s.private(), name), 64<<20)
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
	if err != nil {
		return err
	}
	objects := filepath.Join(s.private(), "objects")
	if !isDir(objects) {
		return nil
	}
	return RemoveAll(filepath.Join(objects, "info"))
}

// objectID is text, less the space around it, if that is a full SHA-1 or SHA-256 id. Otherwise it is "".
func objectID(text string) string {
	text = strings.TrimSpace(text)
	if len(text) != 40 && len(text) != 64 {
		return ""
	}
	if _, err := hex.DecodeString(text); err != nil {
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
// the private directory. A sandbox's are hashed and checked again on their way in.
func (s *Slot) fetch(ctx context.Context, id, since string) error {
	if err := s.fetchLFS(); err != nil {
		return err
	}
	if s.linkObjects() {
		return nil
	}
	pack, err := os.Create(s.packFile())
	if err != nil {
		return err
	}
	defer discard(pack)
	alternate := fmt.Sprintf("GIT_ALTERNATE_OBJECT_DIRECTORIES=%q", filepath.Join(s.private(), "objects"))
	cmd := s.repo().With(alternate).Command(
		"-c", "pack.useBitmaps=false", "-c", "core.multiPackIndex=false",
		"pack-objects", "--quiet", "--revs", "--stdout", "--window=0")
	cmd.Stdin = strings.NewReader(id + "\n^" + since + "\n^" + since + "^{tree}\n")
	cmd.Stdout = pack
	if err := proc.Run(ctx, cmd); err != nil {
		return err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return s.unpack(ctx, pack)
}

// packFile holds objects on their way from the private directory to the repository.
func (s *Slot) packFile() string { return s.private() + ".pack" }

// unpack checks the objects of a pack, and stores them in the repository.
func (s *Slot) unpack(ctx context.Context, pack io.Reader) error {
	_, err := s.repo().Feed(ctx, pack, "unpack-objects", "-q", "--strict")
	return err
}

// linkObjects is the quick way for a few loose objects that no sandbox made. It reports whether all have arrived.
func (s *Slot) linkObjects() bool {
	const few = 200
	if s.sandboxed() {
		return false
	}
	objects := filepath.Join(s.private(), "objects")
	var names []string
	eachFile(objects, func(name string, _ fs.DirEntry) { names = append(names, name) })
	if len(names) > few {
		return false
	}
	for _, name := range names {
		id := objectID(strings.Replace(name, "/", "", 1))
		if id == "" || s.repo().LinkObject(filepath.Join(objects, name), id) != nil {
			return false
		}
	}
	return true
}

// fetchIfSound is fetch for what the agent may have broken. It reports whether the commit has arrived.
func (s *Slot) fetchIfSound(ctx context.Context, id, since string) (bool, error) {
	if id == "" || id == since {
		return id != "", nil
	}
	if err := s.fetch(ctx, id, since); s.isOurFault(err) {
		return false, err
	}
	commit, err := s.repo().Resolve(id + "^{commit}")
	return commit == id, err
}

// isOurFault reports whether git failed for a reason other than what it was given.
func (s *Slot) isOurFault(err error) bool {
	if err == nil {
		return false
	}
	return git.Killed(err) || proc.ExitCode(err) < 0 || s.pool.CheckDisk() != nil
}

// collect fetches the private directory's HEAD, and puts the worktree's own git directory there, off
// its branch. It also returns any commit being merged. If the agent broke git, the files are all there is.
func (s *Slot) collect(ctx context.Context, of Session) (head string, merging []string, err error) {
	if !git.Exists(s.private()) {
		head, err = s.head()
		return head, s.ownMergeHead(), err
	}
	if err := s.prune(); err != nil {
		return "", nil, err
	}
	head = cmp.Or(s.privateHead(), objectID(s.readPrivate("refs/heads/"+of.Branch)))
	arrived, err := s.fetchIfSound(ctx, head, of.Since)
	if err != nil {
		return "", nil, err
	}
	if !arrived {
		return "", s.ownMergeHead(), s.removeNestedGitDirs(ctx, s.Git, of.Since)
	}
	merging = strings.Fields(objectID(s.readPrivate("MERGE_HEAD")))
	if !s.Intact() {
		return head, merging, s.removeNestedGitDirs(ctx, s.Git, head)
	}
	err = s.moveOwnHead(ctx, head)
	if s.isOurFault(err) {
		return head, merging, err
	}
	if err != nil { // the index is damaged, and the files can be saved without it
		_ = os.Remove(filepath.Join(s.Git.GitDir, "index"))
		return head, merging, s.removeNestedGitDirs(ctx, s.Git, head)
	}
	return head, merging, s.removeNestedGitDirs(ctx, s.Git)
}

// moveOwnHead puts HEAD and the index of the worktree's own git directory at a commit. It touches no file.
func (s *Slot) moveOwnHead(ctx context.Context, commit string) error {
	for _, name := range []string{"index.lock", "HEAD.lock"} { // only a killed collect can have left these
		_ = os.Remove(filepath.Join(s.Git.GitDir, name))
	}
	if err := s.repo().Detach(s.name, commit); err != nil {
		return err
	}
	_, err := s.Git.Run(ctx, "-c", "core.sparseCheckout=false", "read-tree", "--reset", "-i", commit)
	return err
}

// ownMergeHead is the commit whose merge Uncommit left in progress, if there is one.
func (s *Slot) ownMergeHead() []string {
	return strings.Fields(readText(filepath.Join(s.Git.GitDir, "MERGE_HEAD")))
}
