package worktree

import (
	"fmt"
	"path/filepath"
	"syscall"
)

// DiskFloor is the free space below which nothing more is started.
const DiskFloor = 256 << 20

// FreeSpace is the free bytes on the fuller of the disks that hold the repository and the worktrees.
func (p *Pool) FreeSpace() (free uint64, where string) {
	for _, dir := range []string{p.store.Repo.Location.Common, p.dir} {
		var disk syscall.Statfs_t
		for syscall.Statfs(dir, &disk) != nil && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		if here := disk.Bavail * uint64(disk.Bsize); where == "" || here < free {
			free, where = here, dir
		}
	}
	return free, where
}

// CheckDisk fails when free space is below the floor.
func (p *Pool) CheckDisk() error {
	if free, where := p.FreeSpace(); free < DiskFloor {
		return fmt.Errorf("the disk of %s has only %d MiB free; make at least %d MiB free", where, free>>20, DiskFloor>>20)
	}
	return nil
}
