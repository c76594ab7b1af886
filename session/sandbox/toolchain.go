package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/google/shlex"
)

// beside are the things next to a folder of programs that those programs need.
// They are named one by one, because logins lie there too, as in ~/.cargo and ~/.docker.
const beside = "bin lib lib64 libexec include versions version installs plugins tools pyenv.d rbenv.d pyvenv.cfg"

// toolchain collects what the programs on PATH need to run.
type toolchain struct {
	private []string // folders that are never shown whole
	root    string   // the checkout, where landed work can put links
	seen    map[string]bool
	paths   []string
	read    map[string]fs.FileInfo // each folder of programs as it then was, or nil if it was missing
}

// lastScan is kept, because a scan takes thousands of system calls.
var lastScan atomic.Pointer[scan]

type scan struct {
	toolchain
	path string
}

// toolchain is that of our PATH, less what is the checkout's. The worktree's folders
// on the command's own PATH are not scanned, since an agent can put links there.
func (c *Command) toolchain(private []string) toolchain {
	covered := c.spec.Redirect.Covers
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), covered)
	tools := onPath(strings.Join(dirs, ":"), private, c.box.Root)
	tools.paths = slices.DeleteFunc(tools.paths, covered)
	if covered(c.agentProgram()) {
		clear(tools.seen) // so that what the agent needs can be added again
	}
	return tools
}

// onPath is the toolchain of a PATH. It is scanned again once a program has been installed, updated or removed.
func onPath(path string, private []string, root string) toolchain {
	last := lastScan.Load()
	if last == nil || last.path != path || last.root != root || !slices.Equal(last.private, private) || last.stale() {
		last = &scan{toolchain{private: private, root: root, seen: map[string]bool{}, read: map[string]fs.FileInfo{}}, path}
		for _, dir := range filepath.SplitList(path) {
			last.addPrograms(dir)
		}
		lastScan.Store(last)
	}
	return toolchain{private, root, maps.Clone(last.seen), slices.Clone(last.paths), maps.Clone(last.read)}
}

func (t *toolchain) stale() bool {
	for dir, then := range t.read {
		now, _ := os.Stat(dir)
		if (now == nil) != (then == nil) || now != nil && (!os.SameFile(now, then) || !now.ModTime().Equal(then.ModTime())) {
			return true
		}
	}
	return false
}

// note remembers a folder's state, before it is read.
func (t *toolchain) note(dir string) {
	if _, noted := t.read[dir]; !noted {
		t.read[dir], _ = os.Stat(dir)
	}
}

// add shows a path, and reports whether it may be shown.
func (t *toolchain) add(path string) bool {
	real, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) || slices.ContainsFunc(t.private, func(dir string) bool { return within(dir, path) || within(dir, real) }) {
		return false
	}
	if leaves(t.root, path, real) {
		return false
	}
	for _, p := range []string{filepath.Clean(path), real} {
		hidden := slices.ContainsFunc(t.private, func(dir string) bool { return within(p, dir) })
		if hidden || !withinAny(p, system) {
			t.paths = append(t.paths, p)
		}
	}
	return true
}

// addPrograms shows a folder of programs, what lies beside it for them, and where its links lead.
func (t *toolchain) addPrograms(dir string) {
	dir = filepath.Clean(dir)
	if t.note(dir); t.seen[dir] || matches("/bin /sbin /usr/bin /usr/sbin /nix/store/*/bin", dir) || !t.add(dir) {
		return
	}
	t.seen[dir] = true
	if prefix := filepath.Dir(dir); matches("bin sbin shims", filepath.Base(dir)) && !slices.Contains(t.private, prefix) {
		t.note(prefix)
		names := strings.Fields(beside)
		switch {
		case filepath.Base(prefix) == ".cargo":
			t.add(filepath.Join(home(), ".rustup"))
			t.add(os.Getenv("RUSTUP_HOME"))
		case exists(filepath.Join(prefix, "pkg", "tool")): // Go itself
			names = append(names, "src", "pkg", "VERSION", "go.env")
		case exists(filepath.Join(prefix, "release")): // Java
			names = append(names, "conf", "release")
		case filepath.Base(prefix) != ".local":
			names = append(names, "share")
		}
		for _, name := range names {
			t.add(filepath.Join(prefix, name))
		}
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if e.Type() == fs.ModeSymlink {
			t.addProgram(filepath.Join(dir, e.Name()))
		}
	}
}

// addProgram shows one program, through each link that leads to it.
func (t *toolchain) addProgram(path string) {
	if t.seen[path] {
		return
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return
	}
	for !t.seen[path] {
		t.seen[path] = true
		dir := filepath.Dir(path)
		if top, _, ok := strings.Cut(path, "/node_modules/"); ok {
			t.add(top + "/node_modules")
		} else if filepath.Base(dir) == "bin" {
			t.addPrograms(dir)
		} else if !t.seen[dir] {
			t.add(path)
		}
		target, err := os.Readlink(path)
		if err != nil {
			return
		}
		if path = target; !filepath.IsAbs(target) {
			dir, _ = filepath.EvalSymlinks(dir)
			path = filepath.Join(dir, target)
		}
	}
}

// mounts lists the outermost paths, apart from those that are writable anyway.
func (t *toolchain) mounts(writable []string) (mounts []Mount) {
	slices.Sort(t.paths)
	shown := slices.Clone(writable)
	for _, path := range slices.Compact(t.paths) {
		if !withinAny(path, shown) && exists(path) {
			shown, mounts = append(shown, path), append(mounts, Mount{Host: path, At: path})
		}
	}
	return mounts
}

// agentProgram is the agent's program, if the command names it by an absolute path.
func (c *Command) agentProgram() string {
	words := c.Argv
	if len(words) == 3 && words[0] == "sh" && words[1] == "-c" {
		words, _ = shlex.Split(words[2])
	}
	if c.spec.Agent == "" || len(words) == 0 || !filepath.IsAbs(words[0]) {
		return ""
	}
	return words[0]
}
