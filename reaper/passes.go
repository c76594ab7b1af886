package reaper

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/session/worktree"
)

// Passes remembers which trees passed which commands, as files in a folder. Each is the log of that run.
type Passes struct {
	Dir    string
	Config config.Config
}

func (p Passes) path(tree string, commands []string) string {
	key := fmt.Appendf(nil, "%s %q %q %q", tree, p.Config.Setup, p.Config.Services, commands)
	return filepath.Join(p.Dir, fmt.Sprintf("%x", sha256.Sum256(key)))
}

// Has reports whether tree needs no check with these commands.
func (p Passes) Has(tree string, commands []string) bool {
	return len(commands) == 0 || git.Exists(p.path(tree, commands))
}

// Add notes a pass. The configured checks ran first, so they have passed by themselves too.
// A pass that cannot be noted only costs another check.
func (p Passes) Add(tree string, c Check) {
	_ = os.MkdirAll(p.Dir, 0o777)
	for _, commands := range [][]string{c.Commands, Configured(p.Config, c.Commands)} {
		pass := p.path(tree, commands)
		if !git.Exists(pass) && share(c.Log, pass) != nil {
			_ = os.WriteFile(pass, nil, 0o666)
		}
	}
}

// ShareLog puts the log of a pass at path, in place of what was there.
func (p Passes) ShareLog(tree string, commands []string, path string) {
	if path != "" && os.RemoveAll(path) == nil {
		_ = share(p.path(tree, commands), path) // a log is disposable
	}
}

// share gives a log a second name or, on another disk, a copy.
func share(from, to string) error {
	source, err := worktree.ReadLog(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if os.Link(from, to) == nil {
		return nil
	}
	copied, err := worktree.CreateLog(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
