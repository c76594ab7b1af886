package session

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"autobuild/internal/proc"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// Place is where an agent runs. A *worktree.Slot is one, and so is a Folder.
type Place interface {
	// Command wraps a command so that it runs there, with the owner's mark and with env added.
	// spec adds to what it may reach in a sandbox.
	Command(spec sandbox.Spec, argv []string, env ...string) (*sandbox.Command, error)
	// EndProcesses ends whatever commands have left running there.
	EndProcesses()
}

// Folder is a Place that is any directory on this machine.
type Folder struct {
	Dir     string
	Owner   proc.Owner
	Grace   time.Duration
	Sandbox sandbox.Sandbox
}

// Command implements Place.
func (f Folder) Command(spec sandbox.Spec, argv []string, env ...string) (*sandbox.Command, error) {
	spec.Name = "exec"
	spec.Owner = f.Owner
	spec.Writable = append(spec.Writable, f.Dir)
	for _, name := range []string{".git", ".autobuild"} { // what they hold is run outside the sandbox
		if f.needsSealing(name) {
			spec.Sealed = append(spec.Sealed, filepath.Join(f.Dir, name))
		}
	}
	own := []string{"PWD=" + f.Dir, "GIT_TERMINAL_PROMPT=0", f.Owner.Env()}
	env = slices.Concat(worktree.Environ(), own, env)
	return f.Sandbox.Wrap(spec, proc.Cmd{Argv: argv, Dir: f.Dir, Env: env})
}

// needsSealing reports whether name is in the folder, and is no link, or whether the agent could make it.
func (f Folder) needsSealing(name string) bool {
	info, err := os.Lstat(filepath.Join(f.Dir, name))
	if err != nil {
		return unix.Access(f.Dir, unix.W_OK) == nil
	}
	return info.Mode()&os.ModeSymlink == 0
}

// EndProcesses implements Place.
func (f Folder) EndProcesses() { f.Owner.End(f.Grace) }
