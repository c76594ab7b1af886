package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// Mount shows a file or folder of the host at a path inside.
type Mount struct {
	Host, At string
	Writable bool

	private bool // it is autobuild's, and the user never works in it
	extra   bool // it is from the settings
}

// Shows reports whether a file of the host can be read inside.
func (c *Command) Shows(file string) bool {
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(c.mounts, func(m Mount) bool { return c.showsThrough(m, file) })
}

// showsThrough reports whether m holds a file, and no other mount lies over it there.
func (c *Command) showsThrough(m Mount, file string) bool {
	host, _ := filepath.EvalSymlinks(m.Host) // "" if it is missing, and no file lies within that
	if m.Host == "" || !Within(file, host) {
		return false
	}
	inside := filepath.Join(m.At, strings.TrimPrefix(file, host))
	hides := func(other Mount) bool { return len(other.At) > len(m.At) && Within(inside, other.At) }
	return !slices.ContainsFunc(c.mounts, hides)
}

// hostPath reads a path from the settings, and resolves its links.
func (s Sandbox) hostPath(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = home() + path[1:]
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(s.Root, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	real, err := filepath.EvalSymlinks(path)
	if err == nil && leaves(s.Root, path, real) {
		err = fmt.Errorf("%s is a link out of the checkout: name its target instead", text.Quote(path))
	}
	return real, err
}

// extraMounts reads sandbox_mounts.
func (s Sandbox) extraMounts() ([]Mount, error) {
	var roots []string
	for _, root := range s.Config.SandboxMountRoots {
		if resolved, err := s.hostPath(root); err == nil { // a root that cannot be found allows nothing
			roots = append(roots, resolved)
		}
	}
	var mounts []Mount
	for _, entry := range s.Config.SandboxMounts {
		m, ok := parseMount(entry)
		if !ok {
			return nil, fmt.Errorf("cannot read the mount %q: "+
				"write host:container[:ro|rw], with an absolute container path other than /", entry)
		}
		host, err := s.hostPath(m.Host)
		if err != nil {
			return nil, fmt.Errorf("the mount %q: %w", entry, err)
		}
		if !withinAny(host, roots) {
			return nil, fmt.Errorf("the mount %q is not allowed: "+
				"%s is under no allowed root; add it to sandbox_mount_roots", entry, text.Quote(host))
		}
		m.Host = host
		mounts = append(mounts, m)
	}
	return mounts, nil
}

// parseMount reads host:container[:ro|rw].
func parseMount(entry string) (m Mount, ok bool) {
	host, rest, _ := strings.Cut(entry, ":")
	at, mode, hasMode := strings.Cut(rest, ":")
	at = filepath.Clean(at)
	if host == "" || !filepath.IsAbs(at) || at == "/" {
		return Mount{}, false
	}
	if hasMode && mode != "ro" && mode != "rw" {
		return Mount{}, false
	}
	return Mount{Host: host, At: at, Writable: mode == "rw", extra: true}, true
}

// privateMount shows a folder of autobuild's own at a path from HOME.
func privateMount(host, inHome string) Mount {
	return Mount{Host: host, At: filepath.Join(home(), inHome), Writable: true, private: true}
}

// ownMounts are those that every kind of sandbox has.
func (c *Command) ownMounts() []Mount {
	mounts := []Mount{privateMount(c.spec.Home, ".")}
	if c.spec.Cache != "" {
		mounts = append(mounts, privateMount(c.spec.Cache, ".cache"))
	}
	if c.spec.login != "" {
		mounts = append(mounts, privateMount(c.spec.login, c.login.Folder))
	}
	for _, path := range slices.Concat(c.spec.Readable, c.spec.Sealed) {
		mounts = append(mounts, Mount{Host: path, At: path})
	}
	for _, path := range c.spec.Writable {
		mounts = append(mounts, Mount{Host: path, At: path, Writable: true})
	}
	return append(mounts, c.spec.Mounts...)
}

// ordered puts each mount after those that it lies in. Of two at one path, the later stays.
func ordered(mounts []Mount) []Mount {
	slices.Reverse(mounts)
	slices.SortStableFunc(mounts, func(a, b Mount) int { return cmp.Compare(a.At, b.At) })
	return slices.CompactFunc(mounts, func(a, b Mount) bool { return a.At == b.At })
}

// makeHome makes the private folders, and the mount points in them. An earlier
// command may have left links there, which the sandbox program must not follow.
func (c *Command) makeHome() error {
	if !c.box.CanMount() {
		return c.linkHome()
	}
	for _, m := range c.mounts {
		if !m.private {
			continue
		}
		if err := errors.Join(os.MkdirAll(m.Host, 0o700), c.makeMountPoints(m)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Command) makeMountPoints(outer Mount) error {
	root, err := os.OpenRoot(outer.Host)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, m := range c.mounts {
		if m.At == outer.At || !Within(m.At, outer.At) {
			continue
		}
		path, _ := filepath.Rel(outer.At, m.At) // one lies within the other
		if info, err := os.Stat(m.Host); err == nil && !info.IsDir() {
			removeUnlessRegular(root, path)
			path = filepath.Dir(path)
		}
		if err := c.makeFolders(root, path); err != nil {
			return err
		}
	}
	return nil
}

// removeUnlessRegular clears the place where a file will be mounted. A regular
// file stays: if another sandbox has mounted on it, removing it would unmount it there.
func removeUnlessRegular(root *os.Root, path string) {
	info, err := root.Lstat(path)
	if err == nil && !info.Mode().IsRegular() {
		_ = root.RemoveAll(path)
	}
}

// makeFolders makes each part of path a real folder, in place of any link or file.
func (c *Command) makeFolders(root *os.Root, path string) error {
	dir := ""
	for part := range strings.SplitSeq(path, "/") {
		dir = filepath.Join(dir, part)
		info, err := root.Lstat(dir)
		if err == nil && info.IsDir() {
			continue
		}
		// Another command may be doing the same, so the file may be gone and the folder there already.
		if err == nil {
			_ = root.Remove(dir)
		}
		if err := root.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		if c.box.usesStandIn() {
			_ = root.Lchown(dir, standIn, standIn) // at worst the command cannot write there
		}
	}
	return nil
}
