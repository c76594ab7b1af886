package worktree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"autobuild/internal/git"
)

// Copies lists the paths in the user's checkout that the copy setting names.
func (p *Pool) Copies() []string {
	var found []string
	for _, pattern := range p.config.Copy {
		matches, _ := fs.Glob(os.DirFS(p.store.Repo.Dir), path.Clean(pattern))
		found = append(found, matches...)
	}
	return found
}

// copied is a file of the user's checkout. One that the setting itself names is followed, and so is no link.
type copied struct {
	name   string
	isLink bool
}

// filesToCopy lists the files and links that the worktree gets from the user's checkout: those that
// the copy setting names, and the hooks, if they are in a folder that git does not track, as husky's are.
func (s *Slot) filesToCopy(ctx context.Context) ([]copied, error) {
	settings, err := s.pool.gitSettings(ctx)
	if err != nil {
		return nil, err
	}
	names, hooks := s.pool.Copies(), path.Clean(settings.hooks)
	if filepath.IsLocal(hooks) && !strings.HasPrefix(hooks, ".git/") && git.Exists(filepath.Join(s.repo().Dir, hooks)) {
		tracked, err := s.repo().Lookup(s.start, hooks)
		if err != nil {
			return nil, err
		}
		if tracked.ID == "" && hooks != "." {
			names = append(names, hooks)
		}
	}
	var files []copied
	for _, name := range names {
		err := fs.WalkDir(os.DirFS(s.repo().Dir), name, func(name string, d fs.DirEntry, err error) error {
			if err == nil && (d.Type().IsRegular() || d.Type() == fs.ModeSymlink) {
				files = append(files, copied{name, d.Type() == fs.ModeSymlink})
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("copy %s: %w", name, err)
		}
	}
	return files, nil
}

// describeCopies writes to sum what tells whether any of the files has changed since they were copied.
func (s *Slot) describeCopies(sum io.Writer, files []copied) {
	for _, c := range files {
		file := filepath.Join(s.repo().Dir, c.name)
		target, _ := os.Readlink(file)
		data, _ := os.ReadFile(file)
		_, _ = fmt.Fprintf(sum, "%s %s %x\n", c.name, target, sha256.Sum256(data))
	}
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
	name, from := c.name, filepath.Join(s.repo().Dir, c.name)
	if err := to.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	_ = to.RemoveAll(name)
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
	if belongsToTool(path.Dir(name)) && path.Dir(name) != "." && bytes.IndexByte(data, 0) < 0 {
		data = s.relocate(data)
	}
	return to.WriteFile(name, data, info.Mode().Perm())
}

// relocate turns the paths into the user's checkout that a text holds into paths into the worktree.
func (s *Slot) relocate(text []byte) []byte {
	checkout := s.repo().Dir
	if !bytes.Contains(text, []byte(checkout)) {
		return text
	}
	whole := regexp.MustCompile(regexp.QuoteMeta(checkout) + `([/\s'":]|$)`)
	return whole.ReplaceAll(text, []byte(strings.ReplaceAll(s.Git.Dir, "$", "$$")+"$1"))
}
