package worktree

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"autobuild/session/sandbox"
)

// CreateLog makes a new file at path. An agent may have put a link there, which is not followed.
func CreateLog(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	_ = os.RemoveAll(path) // if it stays, O_EXCL fails
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// ReadLog opens a regular file in a folder where an agent can write. It follows no link.
func ReadLog(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return file, nil
}

// readText reads a file that need not exist. It is "" if it cannot be read.
func readText(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// readUntrusted is readText for a file that an agent may have written: it reads only a regular one, up to limit.
func readUntrusted(path string, limit int64) string {
	file, err := ReadLog(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return string(data)
}

// discard closes and removes a temporary file. One that stays is overwritten the next time.
func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

// eachFile visits the files and links below dir, if there is such a folder, and passes over a repository's own.
func eachFile(dir string, visit func(name string, d fs.DirEntry)) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && d.Name() == ".git":
			return fs.SkipDir
		case !d.IsDir():
			visit(name, d)
		}
		return nil
	})
}

// isDir reports whether path is a folder, and not a link to one.
func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// RemoveAll is os.RemoveAll that also removes read-only folders, as some build tools make.
func RemoveAll(dir string) error { return sandbox.RemoveAll(dir) }
