package worktree

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"autobuild/internal/git"
)

// Copies lists the paths in the user's checkout that the copy setting names.
func (p *Pool) Copies() []string {
	var found []string
	for _, pattern := range p.config.Copy {
		matches, _ := fs.Glob(os.DirFS(p.store.Repo.Dir), path.Clean(pattern)) // a malformed pattern names nothing
		found = append(found, matches...)
	}
	return found
}

// copied is a file of the user's checkout. One that the setting itself names is followed, and so is no link.
type copied struct {
	name   string
	isLink bool
	isDir  bool
}

// filesToCopy lists the files and links that the worktree gets from the user's checkout: those that
// the copy setting names, and the hooks, if they are in a folder that git does not track, as husky's are.
func (s *Slot) filesToCopy(ctx context.Context) ([]copied, error) {
	hooks, err := s.untrackedHooks(ctx)
	if err != nil {
		return nil, err
	}
	names := s.pool.Copies()
	if hooks != "" {
		names = append(names, hooks)
	}
	return s.listCopies(names)
}

// listCopies lists the files, links and folders at and below some paths of the checkout.
func (s *Slot) listCopies(names []string) ([]copied, error) {
	var files []copied
	add := func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isLink := d.Type() == fs.ModeSymlink
		if isLink || d.IsDir() || d.Type().IsRegular() {
			files = append(files, copied{name: name, isLink: isLink, isDir: d.IsDir()})
		}
		return nil
	}
	for _, name := range names {
		if err := fs.WalkDir(os.DirFS(s.repo().Dir), name, add); err != nil {
			return nil, fmt.Errorf("copy %s: %w", name, err)
		}
	}
	return files, nil
}

// untrackedHooks is the folder of the user's hooks if it lies among the checkout's untracked files, or else "".
func (s *Slot) untrackedHooks(ctx context.Context) (string, error) {
	settings, err := s.pool.gitSettings(ctx)
	if err != nil {
		return "", err
	}
	hooks := path.Clean(settings.hooks)
	belowTop := filepath.IsLocal(hooks) && hooks != "." && !strings.HasPrefix(hooks, ".git/")
	if !belowTop || !git.Exists(filepath.Join(s.repo().Dir, hooks)) {
		return "", nil
	}
	tracked, err := s.repo().Lookup(s.start, hooks)
	if err != nil || tracked.ID != "" {
		return "", err
	}
	return hooks, nil
}

func (s *Slot) copyFiles(files []copied) error {
	// A Root keeps a link that an agent committed from leading the copy elsewhere.
	to, err := os.OpenRoot(s.Git.Dir)
	if err != nil {
		return err
	}
	defer to.Close()
	for _, c := range files {
		if err := s.copyFile(to, c); err != nil {
			return fmt.Errorf("copy %s: %w", c.name, err)
		}
	}
	return nil
}

// copyFile copies one file or link. Links, and the scripts and path files that
// package managers write, lead into the worktree where they led into the checkout.
func (s *Slot) copyFile(to *os.Root, c copied) error {
	name := c.name
	if c.isDir { // it may be empty
		return to.MkdirAll(name, 0o777)
	}
	dir := path.Dir(name)
	from := filepath.Join(s.repo().Dir, name)
	if err := to.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	_ = to.RemoveAll(name) // what stays is overwritten, or makes the write fail
	if c.isLink {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return to.Symlink(string(s.relocate([]byte(target))), name)
	}
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if dir != "." && belongsToTool(dir) && isText(data) {
		data = s.relocate(data)
	}
	return to.WriteFile(name, data, info.Mode().Perm())
}

func isText(data []byte) bool { return bytes.IndexByte(data, 0) < 0 }

// relocate turns the paths into the user's checkout that a text holds into paths into the worktree.
//
// It is not mapping.text, which is for the value of a variable. That one finds no path after "#!",
// cleans what it finds, and looks up every path on disk, which is too slow for a folder of packages.
func (s *Slot) relocate(text []byte) []byte {
	checkout := []byte(s.repo().Dir)
	var moved []byte
	for done := 0; ; {
		i := bytes.Index(text[done:], checkout)
		if i < 0 {
			return append(moved, text[done:]...)
		}
		start := done + i
		end := start + len(checkout)
		moved = append(moved, text[done:start]...)
		if canStartPath(text[:start]) && canEndName(text[end:]) {
			moved = append(moved, s.Git.Dir...)
		} else {
			moved = append(moved, checkout...)
		}
		done = end
	}
}

// canStartPath reports whether a slash after this text starts an absolute path, and is not the middle of another.
func canStartPath(before []byte) bool {
	rest := bytes.TrimRightFunc(before, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-~", r)
	})
	word := before[len(rest):]
	if len(word) == 0 {
		return true
	}
	follows := func(prefix string) bool { return bytes.HasSuffix(rest, []byte(prefix)) }
	switch {
	case word[0] == '-': // -I/usr/include, but not /opt/-x/usr
		return !follows("/")
	case follows("${"): // ${ROOT-/usr}
		return word[len(word)-1] == '-'
	}
	return follows(`\`) || follows("file://") // "\n/usr", file://localhost/usr
}

// canEndName reports whether a folder's name ends where this text starts.
func canEndName(after []byte) bool {
	return len(after) == 0 || strings.IndexByte("/ \t\n\f\r'\":", after[0]) >= 0
}
