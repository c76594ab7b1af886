package worktree

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/session/sandbox"
)

// Whatever runs in a worktree finds a private git directory at .git, as in a clone of
// its own. That borrows the repository's objects, and shares nothing else with it: no
// branch, stash, setting or index. We only ever read it as data, and run no git in it.
// Our own git uses the worktree's entry in the repository, which it is always told of.

// private is in the repository, so that a session's commits outlive the deletion of its worktree.
func (s *Slot) private() string { return s.repo().Path("autobuild", "private", s.name) }

func (s *Slot) dotGit() string { return filepath.Join(s.Git.Dir, ".git") }

// pointAtPrivate makes .git a link to the private directory or, if the sandbox can mount that, an empty folder.
// With a file there, git would give hooks a GIT_DIR, and a hook's `git init` elsewhere would act on this repository.
func (s *Slot) pointAtPrivate() error {
	target, _ := os.Readlink(s.dotGit()) // "" unless it is a link
	mounted := s.pool.Sandbox().CanMount()
	if target == s.private() && !mounted {
		return nil
	}
	if err := RemoveAll(s.dotGit()); err != nil {
		return err
	}
	if mounted {
		return os.Mkdir(s.dotGit(), 0o777)
	}
	return os.Symlink(s.private(), s.dotGit())
}

// gitMounts show a private git directory, and what it borrows.
func (s *Slot) gitMounts(private string) []sandbox.Mount {
	objects := s.repo().Path("objects")
	shown := []string{objects}
	for _, dir := range []string{s.modules(), s.repo().Path(lfsObjects)} {
		if git.Exists(dir) {
			shown = append(shown, dir)
		}
	}
	alternates := readText(filepath.Join(objects, "info", "alternates"))
	for line := range strings.SplitSeq(alternates, "\n") {
		if filepath.IsAbs(line) && git.Exists(line) {
			shown = append(shown, line)
		}
	}
	mounts := []sandbox.Mount{{Host: private, At: private, Writable: true}}
	if s.pool.Sandbox().CanMount() {
		mounts[0].At = s.dotGit()
	}
	for _, path := range shown {
		mounts = append(mounts, sandbox.Mount{Host: path, At: path})
	}
	return mounts
}

// modules holds the git directories of the worktree's submodules.
func (s *Slot) modules() string { return filepath.Join(s.Git.GitDir, "modules") }

// makePrivate gives the private git directory the worktree's state, unless it is there already.
func (s *Slot) makePrivate(ctx context.Context) error {
	if git.Exists(s.private()) {
		return nil
	}
	temp := s.private() + ".new"
	if err := s.fillPrivate(ctx, temp); err != nil {
		return err
	}
	return os.Rename(temp, s.private())
}

// packedRefs is the user's branches and tags, as the lines of a packed-refs file. It leaves
// out the worktree's own branch.
func (s *Slot) packedRefs(ctx context.Context) (string, error) {
	refs, err := s.repo().ListRefs(ctx, "refs/heads", "refs/tags", "refs/remotes")
	delete(refs, "refs/heads/"+s.branch)
	var lines strings.Builder
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		lines.WriteString(refs[ref] + " " + ref + "\n")
	}
	return lines.String(), err
}

// fillPrivate writes a private git directory.
func (s *Slot) fillPrivate(ctx context.Context, dir string) error {
	files, err := s.privateFiles(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(RemoveAll(dir), os.MkdirAll(filepath.Join(dir, "refs"), 0o700)); err != nil {
		return err
	}
	if err := s.placeHooks(dir, files); err != nil {
		return err
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o777); err != nil {
			return err
		}
	}
	if err := s.copyGitState(dir); err != nil {
		return err
	}
	if s.sandboxed() || !git.Exists(filepath.Join(s.Git.Dir, ".gitmodules")) {
		return nil
	}
	// A submodule that setup brings in must outlast the private directory.
	return errors.Join(os.MkdirAll(s.modules(), 0o777), os.Symlink(s.modules(), filepath.Join(dir, "modules")))
}

// privateFiles are the contents of a new private git directory, by name.
func (s *Slot) privateFiles(ctx context.Context) (map[string]string, error) {
	files, err := s.userFiles(ctx)
	if err != nil {
		return nil, err
	}
	head, err := s.head()
	if err != nil {
		return nil, err
	}
	files["HEAD"] = head + "\n"
	files["packed-refs"] = s.refs
	if s.branch != "" {
		files["HEAD"] = "ref: refs/heads/" + s.branch + "\n"
		files["packed-refs"] += head + " refs/heads/" + s.branch + "\n"
	}
	files["objects/info/alternates"] = s.repo().Path("objects") + "\n"
	return files, nil
}

// copyGitState gives the private directory dir the worktree's index, and any merge or commit in progress.
func (s *Slot) copyGitState(dir string) error {
	entries, _ := os.ReadDir(s.Git.GitDir) // a worktree that has lost its git directory has no state
	for _, e := range entries {
		name := e.Name()
		isState := slices.Contains([]string{"index", "MERGE_HEAD", "MERGE_MSG", messageFile}, name)
		if !isState && !strings.HasPrefix(name, "sharedindex.") {
			continue
		}
		if err := copyDated(filepath.Join(s.Git.GitDir, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// hooksFolder holds the hooks of a private git directory that is reached by a link.
// Like .git/hooks it is two steps from the top of the worktree, which hooks find by "../..".
const hooksFolder = ".autobuild/git-hooks"

// placeHooks makes the hooks folder of the private directory dir a link to hooksFolder, if files has any hook.
func (s *Slot) placeHooks(dir string, files map[string]string) error {
	isHook := func(name string) bool { return strings.HasPrefix(name, "hooks/") }
	if s.sandboxed() || !slices.ContainsFunc(slices.Collect(maps.Keys(files)), isHook) {
		return nil
	}
	files["hooks/.gitignore"] = "*\n"
	folder := filepath.Join(s.Git.Dir, hooksFolder)
	return errors.Join(RemoveAll(folder), os.MkdirAll(folder, 0o777), os.Symlink(folder, filepath.Join(dir, "hooks")))
}

// hideInventory has git in the worktree ignore what setup has just made.
func (s *Slot) hideInventory(ctx context.Context) error {
	if !git.Exists(s.private()) {
		return nil
	}
	rules, err := s.ignoreRules(ctx)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(s.private()) // setup may have left a link
	if err != nil {
		return err
	}
	defer root.Close()
	_ = root.RemoveAll(excludeFile) // what stays is overwritten, or makes the write fail
	err = root.MkdirAll(filepath.Dir(excludeFile), 0o777)
	return errors.Join(err, root.WriteFile(excludeFile, []byte(rules), 0o666))
}

// copyDated keeps the file's time, by which git tells whether to trust an index.
func copyDated(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o666); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
