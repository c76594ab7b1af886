package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"autobuild/internal/config"
	"autobuild/internal/proc"
)

// A command with no Home of its own has no record either, so its scratch HOME
// serves as one: a free lock beside it means that whoever started it has died.
// The lock file names its kind of sandbox, then the folders that were lent to it.

func scratchHome(state string, owner proc.Owner) string {
	return filepath.Join(state, "homes", string(owner))
}

// claimScratch locks the command's scratch HOME, and clears up after the dead owners of others.
func (c *Command) claimScratch() error {
	dir := filepath.Dir(c.spec.Home)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if !e.IsDir() {
			continue
		}
		lock := flock.New(filepath.Join(dir, e.Name()) + ".flock")
		if free, _ := lock.TryLock(); free {
			data, _ := os.ReadFile(lock.Path())
			fields := strings.Split(string(data), "\x00")
			dead := Sandbox{Config: config.Config{Sandbox: fields[0]}}
			dead.Remove(proc.Owner(e.Name()))
			for _, path := range fields[1:] {
				dead.TakeBack(path)
			}
			dropScratch(filepath.Join(dir, e.Name()), lock)
		}
	}
	note := strings.Join(append([]string{c.box.Config.Sandbox}, c.spec.Writable...), "\x00")
	return errors.Join(c.scratch.Lock(), os.WriteFile(c.scratch.Path(), []byte(note), 0o600))
}

func dropScratch(home string, lock *flock.Flock) {
	_ = RemoveAll(home)
	_ = os.Remove(lock.Path())
	_ = lock.Close()
}
