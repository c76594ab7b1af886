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

	"autobuild/internal/text"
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
	folders map[string]fs.FileInfo // each folder of programs as it was when read, or nil if it was missing
}

// lastScan is kept, because a scan takes thousands of system calls.
var lastScan atomic.Pointer[scan]

// scan is the toolchain of one PATH.
type scan struct {
	toolchain
	path string
}

// isOf reports whether the scan was made with these arguments.
func (s *scan) isOf(path string, private []string, root string) bool {
	return s.path == path && s.root == root && slices.Equal(s.private, private)
}

// toolchain is that of our PATH, less what is the checkout's. The worktree's folders
// on the command's own PATH are not scanned, since an agent can put links there.
func (c *Command) toolchain(private []string) toolchain {
	covered := c.spec.Redirect.Covers
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), covered)
	tools := onPath(strings.Join(dirs, ":"), private, c.box.Root)
	tools.paths = slices.DeleteFunc(tools.paths, covered)
	if covered(c.program) {
		clear(tools.seen) // so that what the agent needs can be added again
	}
	return tools
}

// onPath is the toolchain of a PATH. It is scanned again once a program has been installed, updated or removed.
func onPath(path string, private []string, root string) toolchain {
	last := lastScan.Load()
	if last != nil && last.isOf(path, private, root) && !last.stale() {
		return last.clone()
	}
	tools := toolchain{private: private, root: root, seen: map[string]bool{}, folders: map[string]fs.FileInfo{}}
	for _, dir := range filepath.SplitList(path) {
		tools.addPrograms(dir)
	}
	lastScan.Store(&scan{toolchain: tools, path: path})
	return tools.clone()
}

func (t *toolchain) clone() toolchain {
	c := *t
	c.seen = maps.Clone(t.seen)
	c.paths = slices.Clone(t.paths)
	c.folders = maps.Clone(t.folders)
	return c
}

func (t *toolchain) stale() bool {
	for dir, then := range t.folders {
		now, _ := os.Stat(dir) // nil if it is missing
		if !unchanged(then, now) {
			return true
		}
	}
	return false
}

func unchanged(then, now fs.FileInfo) bool {
	if then == nil || now == nil {
		return then == nil && now == nil
	}
	return os.SameFile(now, then) && now.ModTime().Equal(then.ModTime())
}

// note remembers a folder's state, before it is read.
func (t *toolchain) note(dir string) {
	if _, noted := t.folders[dir]; !noted {
		t.folders[dir], _ = os.Stat(dir) // nil if it is missing
	}
}

// add shows a path, and reports whether it may be shown.
func (t *toolchain) add(path string) bool {
	real, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) {
		return false
	}
	wouldShow := func(dir string) bool { return Within(dir, path) || Within(dir, real) }
	if slices.ContainsFunc(t.private, wouldShow) || leaves(t.root, path, real) {
		return false
	}
	for _, p := range []string{filepath.Clean(path), real} {
		shownAnyway := withinAny(p, system) && !withinAny(p, t.private)
		if !shownAnyway {
			t.paths = append(t.paths, p)
		}
	}
	return true
}

// addPrograms shows a folder of programs, what lies beside it for them, and where its links lead.
func (t *toolchain) addPrograms(dir string) {
	dir = filepath.Clean(dir)
	t.note(dir)
	if t.seen[dir] || text.Matches("/bin /sbin /usr/bin /usr/sbin /nix/store/*/bin", dir) {
		return
	}
	if !t.add(dir) {
		return
	}
	t.seen[dir] = true
	prefix := filepath.Dir(dir)
	if text.Matches("bin sbin shims", filepath.Base(dir)) && !slices.Contains(t.private, prefix) {
		t.addInstallation(prefix)
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed has no links to follow
	for _, e := range entries {
		if e.Type() == fs.ModeSymlink {
			t.addProgram(filepath.Join(dir, e.Name()))
		}
	}
}

// addInstallation shows what the programs that are installed under prefix need from there.
func (t *toolchain) addInstallation(prefix string) {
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

// addProgram shows one program, through each link that leads to it.
func (t *toolchain) addProgram(path string) {
	if t.seen[path] || !isExecutable(path) {
		return
	}
	for !t.seen[path] {
		t.seen[path] = true
		dir := filepath.Dir(path)
		top, _, isNodePackage := strings.Cut(path, "/node_modules/")
		switch {
		case isNodePackage:
			t.add(top + "/node_modules")
		case filepath.Base(dir) == "bin":
			t.addPrograms(dir)
		case !t.seen[dir]:
			t.add(path)
		}
		target, err := os.Readlink(path)
		if err != nil {
			return
		}
		if !filepath.IsAbs(target) {
			realDir, _ := filepath.EvalSymlinks(dir) // the link in it has just been read
			target = filepath.Join(realDir, target)
		}
		path = target
	}
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// mounts lists the outermost paths, apart from those that are writable anyway.
func (t *toolchain) mounts(writable []string) (mounts []Mount) {
	slices.Sort(t.paths)
	shown := slices.Clone(writable)
	for _, path := range slices.Compact(t.paths) {
		if !withinAny(path, shown) && exists(path) {
			shown = append(shown, path)
			mounts = append(mounts, Mount{Host: path, At: path})
		}
	}
	return mounts
}

// agentProgram is the agent's program, if the command names it by an absolute path.
func (c *Command) agentProgram() string {
	words := c.Argv
	if len(words) == 3 && words[0] == "sh" && words[1] == "-c" {
		words, _ = shlex.Split(words[2]) // the shell will say what is wrong with the rest
	}
	if c.spec.Agent == "" || len(words) == 0 || !filepath.IsAbs(words[0]) {
		return ""
	}
	return words[0]
}
