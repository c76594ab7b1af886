package doctor

import (
	"context"

	"autobuild/session/worktree"
)

// disk checks that there is room for worktrees.
func (e *exam) disk(context.Context) {
	const comfortable = 8 * worktree.DiskFloor
	if e.failed(e.p.Pool.CheckDisk()) {
		return
	}
	free, where := e.p.Pool.FreeSpace()
	if free < comfortable {
		e.warn("the disk of %s has only %d MiB free", where, free>>20).
			suggest("make room for a worktree per session and check")
		return
	}
	e.pass("%d GiB free", free>>30)
}
