package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"autobuild/internal/git"
	"autobuild/internal/sandbox"
)

// A sandbox sees a private git directory in place of the worktree's own. It
// borrows the repository's objects, and can write nothing else of git's. Outside,
// it is only ever read as data: no git runs with it as its git directory.

func (s *Slot) private() string { return s.Git.Dir + ".git" }

// sharedSettings are the prefixes of the git settings that a sandbox gets. None holds an address or a login.
var sharedSettings = []string{
	"user.name", "user.email", "author.", "committer.", "filter.", "i18n.",
	"core.autocrlf", "core.eol", "core.filemode", "core.ignorecase", "core.symlinks", "core.precomposeunicode",
}

// gitMounts show the private git directory, and what it borrows.
func (s *Slot) gitMounts() []sandbox.Mount {
	objects := s.repo().Path("objects")
	shown := []string{objects, filepath.Join(s.Git.Dir, ".git")}
	for _, dir := range []string{filepath.Join(s.Git.GitDir, "modules"), s.repo().Path(lfsObjects)} {
		if git.Exists(dir) {
			shown = append(shown, dir)
		}
	}
	alternates, _ := os.ReadFile(filepath.Join(objects, "info", "alternates"))
	for line := range strings.SplitSeq(string(alternates), "\n") {
		if filepath.IsAbs(line) && git.Exists(line) {
			shown = append(shown, line)
		}
	}
	mounts := []sandbox.Mount{{Host: s.private(), At: s.Git.GitDir, Writable: true}}
	for _, path := range shown {
		mounts = append(mounts, sandbox.Mount{Host: path, At: path})
	}
	return mounts
}

// makePrivate gives the private git directory the worktree's state, unless it is there already.
func (s *Slot) makePrivate(ctx context.Context) error {
	dir := s.private()
	if git.Exists(dir) {
		return RemoveAll(filepath.Join(dir, "modules")) // a mount point, where a link may have been left
	}
	var (
		refs string
		err2 error
		wg   sync.WaitGroup
	)
	wg.Go(func() {
		refs, err2 = s.repo().Run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
	})
	head, err1 := s.head()
	files, err3 := s.userSettings(ctx)
	wg.Wait()
	temp := dir + ".new"
	if err := errors.Join(err1, err2, err3, RemoveAll(temp), os.MkdirAll(filepath.Join(temp, "refs"), 0o777)); err != nil {
		return err
	}
	files["HEAD"], files["objects/info/alternates"] = head+"\n", s.repo().Path("objects")+"\n"
	if refs != "" {
		files["packed-refs"] = refs + "\n"
	}
	if s.branch != "" {
		files["HEAD"] = "ref: refs/heads/" + s.branch + "\n"
	}
	for name, content := range files {
		path := filepath.Join(temp, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o777)); err != nil {
			return err
		}
	}
	entries, _ := os.ReadDir(s.Git.GitDir)
	for _, e := range entries {
		if name := e.Name(); slices.Contains([]string{"index", "MERGE_HEAD", "MERGE_MSG", messageFile}, name) || strings.HasPrefix(name, "sharedindex.") {
			if err := copyDated(filepath.Join(s.Git.GitDir, name), filepath.Join(temp, name)); err != nil {
				return err
			}
		}
	}
	return os.Rename(temp, dir)
}

// copyDated keeps the file's time, by which git tells whether to trust an index.
func copyDated(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	return errors.Join(err, os.WriteFile(to, data, 0o666), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// settingsRead holds git's settings by worktree. Like autobuild's own, they are read once.
var settingsRead sync.Map

func (s *Slot) gitSettings(ctx context.Context) (string, error) {
	if list, ok := settingsRead.Load(s.Git.GitDir); ok {
		return list.(string), nil
	}
	list, err := s.Git.WithHooks().Run(ctx, "config", "--list", "-z")
	if err == nil {
		settingsRead.Store(s.Git.GitDir, list)
	}
	return list, err
}

// userSettings are the files that make git inside behave as the user's does: config, ignore rules and hooks.
func (s *Slot) userSettings(ctx context.Context) (map[string]string, error) {
	list, err := s.gitSettings(ctx)
	read := func(path string) string {
		data, _ := os.ReadFile(path)
		return string(data)
	}
	config, quote := "[core]\nrepositoryformatversion = 1\n", strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	if s.repo().Location.SHA256 {
		config += "[extensions]\nobjectformat = sha256\n"
	}
	home, _ := os.UserHomeDir()
	hooks, ignores := s.repo().Path("hooks"), filepath.Join(home, ".config", "git", "ignore")
	for _, entry := range git.Fields(list) {
		key, value, hasValue := strings.Cut(entry, "\n")
		path := value
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			path = filepath.Join(home, rest)
		}
		switch {
		case key == "core.hookspath":
			hooks = path
		case key == "core.excludesfile" && filepath.IsAbs(path):
			ignores = path
		case hasValue && slices.ContainsFunc(sharedSettings, func(prefix string) bool { return strings.HasPrefix(key, prefix) }):
			dot := strings.LastIndexByte(key, '.')
			section, sub, nested := strings.Cut(key[:dot], ".")
			if nested {
				section += ` "` + quote(sub) + `"`
			}
			config += fmt.Sprintf("[%s]\n%s = \"%s\"\n", section, key[dot+1:], quote(value))
		}
	}
	files := map[string]string{"info/exclude": read(ignores) + "\n" + read(s.repo().Path("info", "exclude"))}
	for _, name := range []string{"shallow", "info/attributes"} {
		if content := read(s.repo().Path(name)); content != "" {
			files[name] = content
		}
	}
	if filepath.IsAbs(hooks) { // copied, because a hook is often a link into the checkout
		entries, _ := os.ReadDir(hooks)
		for _, e := range entries {
			path := filepath.Join(hooks, e.Name())
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && filepath.Ext(path) != ".sample" {
				files["hooks/"+e.Name()] = read(path)
			}
		}
	} else {
		config += "[core]\nhookspath = \"" + quote(hooks) + "\"\n"
	}
	files["config"] = config
	return files, err
}
