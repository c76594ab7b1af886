package sandbox

import (
	"os"
	"syscall"
)

// A Sealed folder that is missing is made for as long as any command needs it to mount on.
// Each holds a shared lock on it, because removing it would unmount it in the others.

func (c *Command) seal() error {
	for _, path := range c.spec.Sealed {
		if err := c.holdFolder(path); err != nil {
			return err
		}
	}
	return nil
}

// holdFolder makes a folder and locks it. It tries again if another command removes it meanwhile.
func (c *Command) holdFolder(path string) error {
	for {
		if err := os.Mkdir(path, 0o755); err != nil && !os.IsExist(err) {
			return err
		}
		dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if os.IsNotExist(err) {
			continue
		}
		if err != nil {
			return err
		}
		c.seals = append(c.seals, dir)
		_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_SH) // where there are no locks, unseal removes nothing
		// If either Stat fails, SameFile is false and the loop tries again.
		ours, _ := dir.Stat()
		there, _ := os.Stat(path)
		if os.SameFile(ours, there) {
			return nil
		}
	}
}

func (c *Command) unseal() {
	for _, dir := range c.seals {
		if syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			_ = syscall.Rmdir(dir.Name()) // only if it is empty
		}
		_ = dir.Close()
	}
	c.seals = nil
}
