package sandbox

import (
	"io/fs"
	"os"
	"syscall"
)

// usesStandIn reports whether commands run as another user than ours.
func (s Sandbox) usesStandIn() bool {
	return os.Getuid() == 0 && s.InContainer() && !s.isRootlessDocker()
}

// lend gives root's writable folders to the container's user. Any other user is the same inside.
// For bubblewrap it takes back the private ones that a container used last.
func (c *Command) lend() {
	if os.Getuid() != 0 {
		return
	}
	from, to := 0, standIn
	if !c.box.usesStandIn() {
		from, to = to, from
	}
	for _, m := range c.mounts {
		if !m.Writable || m.extra {
			continue
		}
		info, err := os.Stat(m.Host)
		if err != nil {
			continue
		}
		// A private folder can be large, and its top says whose it is. Only a login gets new files from outside.
		mayHaveNewFiles := to == standIn && (!m.private || m.Host == c.spec.login)
		uid, _ := ownerOf(info)
		if uid == from || mayHaveNewFiles {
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
	if os.Getuid() == 0 && (s.InContainer() || isLent(dir)) {
		reown(dir, standIn, 0)
	}
}

func isLent(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil {
		return false
	}
	uid, _ := ownerOf(info)
	return uid == standIn
}

// reown gives one user's files in dir to another. It follows no link, and passes over what it cannot change.
func reown(dir string, from, to int) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, _ error) error {
		reownFile(root, path, from, to)
		return nil
	})
}

func reownFile(root *os.Root, path string, from, to int) {
	info, err := root.Lstat(path)
	if err != nil {
		return
	}
	uid, gid := ownerOf(info)
	if uid != from {
		return
	}
	if gid == standIn {
		gid = 0
	}
	_ = root.Lchown(path, to, gid)
}

// ownerOf is a file's user and group, or -1 for both if the system does not say.
func ownerOf(info fs.FileInfo) (uid, gid int) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return -1, -1
	}
	return int(stat.Uid), int(stat.Gid)
}
