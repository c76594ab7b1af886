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
	for _, path := range []string{p.store.Repo.Location.Common, p.dir} {
		here, dir := freeSpaceAt(path)
		if where == "" || here < free {
			free, where = here, dir
		}
	}
	return free, where
}

// freeSpaceAt measures the disk of a folder or, if that is not made yet, of the nearest one above it.
func freeSpaceAt(dir string) (free uint64, measured string) {
	var disk syscall.Statfs_t
	for syscall.Statfs(dir, &disk) != nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return disk.Bavail * uint64(disk.Bsize), dir
}

// CheckDisk fails when free space is below the floor.
func (p *Pool) CheckDisk() error {
	free, where := p.FreeSpace()
	if free >= DiskFloor {
		return nil
	}
	return fmt.Errorf("the disk of %s has only %d MiB free; make at least %d MiB free", where, free>>20, DiskFloor>>20)
}
