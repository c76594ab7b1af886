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
	return err == nil && slices.ContainsFunc(c.mounts, func(m Mount) bool {
		host, _ := filepath.EvalSymlinks(m.Host)
		if m.Host == "" || !within(file, host) {
			return false
		}
		inside := filepath.Join(m.At, strings.TrimPrefix(file, host))
		return !slices.ContainsFunc(c.mounts, func(over Mount) bool { return len(over.At) > len(m.At) && within(inside, over.At) })
	})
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
func (s Sandbox) extraMounts() (mounts []Mount, err error) {
	var roots []string
	for _, root := range s.Config.SandboxMountRoots {
		if resolved, err := s.hostPath(root); err == nil {
			roots = append(roots, resolved)
		}
	}
	for _, entry := range s.Config.SandboxMounts {
		parts := strings.Split(entry, ":")
		if len(parts) == 2 {
			parts = append(parts, "ro")
		}
		if len(parts) != 3 || parts[0] == "" || !filepath.IsAbs(parts[1]) || filepath.Clean(parts[1]) == "/" || parts[2] != "ro" && parts[2] != "rw" {
			return nil, fmt.Errorf("cannot read the mount %q: write host:container[:ro|rw], with an absolute container path other than /", entry)
		}
		host, err := s.hostPath(parts[0])
		if err != nil {
			return nil, fmt.Errorf("the mount %q: %w", entry, err)
		}
		if !withinAny(host, roots) {
			return nil, fmt.Errorf("the mount %q is not allowed: %s is under no allowed root; add it to sandbox_mount_roots", entry, text.Quote(host))
		}
		mounts = append(mounts, Mount{Host: host, At: filepath.Clean(parts[1]), Writable: parts[2] == "rw", extra: true})
	}
	return mounts, nil
}

// ownMounts are those that every kind of sandbox has.
func (c *Command) ownMounts() []Mount {
	mounts := []Mount{{Host: c.spec.Home, At: home(), Writable: true, private: true}}
	if c.spec.Cache != "" {
		mounts = append(mounts, Mount{Host: c.spec.Cache, At: filepath.Join(home(), ".cache"), Writable: true, private: true})
	}
	if c.login.dir != "" {
		mounts = append(mounts, Mount{Host: c.login.dir, At: filepath.Join(home(), c.login.folder), Writable: true, private: true})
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

func (c *Command) makeMountPoints(in Mount) error {
	root, err := os.OpenRoot(in.Host)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, m := range c.mounts {
		if m.At == in.At || !within(m.At, in.At) {
			continue
		}
		path, _ := filepath.Rel(in.At, m.At)
		if info, err := os.Stat(m.Host); err == nil && !info.IsDir() {
			// Removing one that another sandbox has mounted on would unmount it there.
			if point, err := root.Lstat(path); err == nil && !point.Mode().IsRegular() {
				_ = root.RemoveAll(path)
			}
			path = filepath.Dir(path)
		}
		dir := ""
		for part := range strings.SplitSeq(path, "/") {
			dir = filepath.Join(dir, part)
			if info, err := root.Lstat(dir); err == nil && info.IsDir() {
				continue
			} else if err == nil {
				_ = root.Remove(dir)
			}
			if err := root.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
			if c.box.InContainer() && os.Getuid() == 0 {
				_ = root.Lchown(dir, standIn, standIn)
			}
		}
	}
	return nil
}
