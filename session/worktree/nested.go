package worktree

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
)

// removeNestedGitDirs removes the .git of each repository that the index or the commits name,
// unless it is a submodule's as we made it. git would run itself in there, with that one's config.
func (s *Slot) removeNestedGitDirs(ctx context.Context, at git.Checkout, commits ...string) error {
	if !isDir(at.Dir) {
		return nil
	}
	top, err := filepath.EvalSymlinks(at.Dir)
	if err != nil {
		return err
	}
	names, err := s.gitlinks(ctx, at, commits)
	if err != nil {
		return err
	}
	for _, name := range names {
		dir := filepath.Join(top, name)
		real, err := filepath.EvalSymlinks(dir)
		if err != nil || real != dir {
			continue // git looks through no link either
		}
		if dir == top || !isDir(dir) {
			continue
		}
		gitDir := s.moduleOf(dir)
		if gitDir != "" && gitDir != at.GitDir {
			err = s.removeNestedGitDirs(ctx, at.At(dir, gitDir))
		} else {
			err = RemoveAll(filepath.Join(dir, ".git"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// gitlinks lists the paths at which the index or any of the commits has another repository.
func (s *Slot) gitlinks(ctx context.Context, at git.Checkout, commits []string) ([]string, error) {
	var entries []string
	if mayNameRepository(at.GitDir) {
		index, err := at.Run(ctx, "ls-files", "--stage", "-z")
		if err != nil && s.Intact() {
			return nil, err
		}
		entries = git.Fields(index)
	}
	for _, commit := range commits {
		if commit == "" {
			continue
		}
		tree, err := s.repo().Run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
		if err != nil {
			return nil, err
		}
		entries = append(entries, git.Fields(tree)...)
	}
	var names []string
	for _, entry := range entries {
		_, name, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(entry, "160000 ") && filepath.IsLocal(name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// mayNameRepository is false if the index surely has no submodule. It saves starting git.
func mayNameRepository(gitDir string) bool {
	index, err := os.ReadFile(filepath.Join(gitDir, "index"))
	if err != nil {
		return true
	}
	signs := []string{
		"\x00\x00\xe0\x00", // a submodule's mode, in every version of the format
		"link\x00",         // a split index, which has entries elsewhere
		"sdir\x00",         // a sparse index, which does too
	}
	return slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(index, []byte(sign)) })
}

// moduleOf is the git directory that dir's .git names, if that is one which no sandbox can write.
func (s *Slot) moduleOf(dir string) string {
	link := readUntrusted(filepath.Join(dir, ".git"), 8<<10)
	path, ok := strings.CutPrefix(strings.TrimRight(link, "\r\n"), "gitdir: ")
	if !ok {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = dir + "/" + path // not cleaned, so that links resolve as they do for git
	}
	real, err := filepath.EvalSymlinks(path)
	if err != nil || !strings.HasPrefix(real, s.Git.GitDir+"/modules/") {
		return ""
	}
	return real
}
