package worktree

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"autobuild/internal/git"
)

// lfsObjects is where, in a git directory, Git LFS keeps what its pointers stand for.
const lfsObjects = "lfs/objects"

// fetchLFS copies the Git LFS objects out of the private directory, once that has been pruned.
func (s *Slot) fetchLFS() error {
	from := filepath.Join(s.private(), lfsObjects)
	if !isDir(from) {
		return nil
	}
	return filepath.WalkDir(from, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		id := objectID(d.Name())
		if len(id) != hex.EncodedLen(sha256.Size) {
			return nil
		}
		return s.keepLFS(path, id)
	})
}

// keepLFS stores one object, if it is new and its content has its id.
func (s *Slot) keepLFS(path, id string) error {
	to := s.repo().Path(lfsObjects, id[:2], id[2:4], id)
	if git.Exists(to) {
		return nil
	}
	file, err := ReadLog(path)
	if err != nil {
		return nil //nolint:nilerr // the agent made it unreadable, and the worktree still has the last version
	}
	defer file.Close()
	tempDir := s.repo().Path("lfs", "tmp") // Git LFS itself clears away what a kill leaves there
	if err := errors.Join(os.MkdirAll(tempDir, 0o777), os.MkdirAll(filepath.Dir(to), 0o777)); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(to, renameio.WithTempDir(tempDir), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(pending, sum), file); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != id {
		return nil
	}
	return pending.CloseAtomicallyReplace()
}
