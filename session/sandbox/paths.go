package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// StateDir is where autobuild keeps what belongs to no repository.
func StateDir() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("no folder for worktrees and logins: set HOME or XDG_STATE_HOME: %w", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "autobuild"), nil
}

// home is the path of HOME, inside as outside, so that toolchains there find themselves.
func home() string {
	dir := filepath.Clean(os.Getenv("HOME"))
	if !filepath.IsAbs(dir) || dir == "/" {
		return "/home/autobuild"
	}
	return dir
}

// Within reports whether path is dir or lies below it.
func Within(path, dir string) bool {
	dir = filepath.Clean(dir)
	rest, ok := strings.CutPrefix(filepath.Clean(path), dir)
	if !ok {
		return false
	}
	return rest == "" || rest[0] == '/' || dir == "/"
}

// Resolve follows the links in as much of an absolute path as exists.
func Resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	path = filepath.Clean(path)
	if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}

// leaves reports whether a path in the checkout leads out of it. An agent may have made that link.
func leaves(root, path, real string) bool {
	return root != "" && Within(path, root) && !Within(real, root)
}

// RemoveAll is os.RemoveAll that also removes read-only folders, as some build tools make.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// Whatever cannot be made writable is reported by the second try.
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
