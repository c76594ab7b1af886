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
	entries, _ := os.ReadDir(dir) // whatever is missed here is left for the next command
	for _, e := range entries {
		if e.IsDir() {
			dropIfAbandoned(filepath.Join(dir, e.Name()))
		}
	}
	note := strings.Join(append([]string{c.box.Config.Sandbox}, c.spec.Writable...), "\x00")
	return errors.Join(c.scratch.Lock(), os.WriteFile(c.scratch.Path(), []byte(note), 0o600))
}

// dropIfAbandoned clears up after the owner of a scratch HOME, if that has died.
func dropIfAbandoned(home string) {
	lock := flock.New(home + ".flock")
	if free, err := lock.TryLock(); err != nil || !free {
		return
	}
	note, _ := os.ReadFile(lock.Path()) // with no note, only the folder goes
	fields := strings.Split(string(note), "\x00")
	box := Sandbox{Config: config.Config{Sandbox: fields[0]}}
	box.Remove(proc.Owner(filepath.Base(home)))
	for _, path := range fields[1:] {
		box.TakeBack(path)
	}
	dropScratch(home, lock)
}

// dropScratch removes a scratch HOME. If some of it stays, the next command tries again.
func dropScratch(home string, lock *flock.Flock) {
	_ = RemoveAll(home)
	_ = os.Remove(lock.Path())
	_ = lock.Close()
}
