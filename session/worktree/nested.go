package worktree

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
)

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

// mayNameRepository is false if no entry of the index has a submodule's mode, which every
// version of the format stores as these bytes.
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
