package sandbox

import (
	"io/fs"
	"os"
	"syscall"
)

// lend gives root's writable folders to the container's user. Any other user is the same inside.
// For bubblewrap it takes back the private ones that a container used last.
func (c *Command) lend() {
	from, to := 0, standIn
	if !c.box.InContainer() {
		from, to = to, from
	}
	for _, m := range c.mounts {
		info, err := os.Stat(m.Host)
		if err != nil || !m.Writable || m.extra || os.Getuid() != 0 {
			continue
		}
		// A private folder can be large, and its top says whose it is. Only a login gets new files from outside.
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) == from || to == standIn && (!m.private || m.Host == c.login.dir) {
			reown(m.Host, from, to)
		}
	}
}

func (c *Command) takeBack() {
	for _, m := range c.mounts {
		if m.Writable && !m.private { // those stay lent, since other containers may be using them
			c.box.TakeBack(m.Host)
		}
	}
}

// TakeBack makes what a container wrote in dir the user's own again.
func (s Sandbox) TakeBack(dir string) {
	if s.InContainer() && os.Getuid() == 0 {
		reown(dir, standIn, 0)
	}
}

// reown gives one user's files in dir to another. It follows no link.
func reown(dir string, from, to int) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, _ error) error {
		if info, err := root.Lstat(path); err == nil {
			if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) == from {
				group := int(stat.Gid)
				if group == standIn {
					group = 0
				}
				_ = root.Lchown(path, to, group)
			}
		}
		return nil
	})
}
