package registry

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"autobuild/internal/proc"
	"autobuild/session/sandbox"
)

// askTimeout bounds a package manager that hangs.
const askTimeout = 30 * time.Second

// user is the settings of whoever runs autobuild.
type user struct{ env []string }

func userOf(box sandbox.Sandbox) user { return user{env: box.SafeEnviron(box.HostEnviron())} }

func (u user) getenv(name string) string { return proc.Getenv(u.env, name) }

// read is a file in HOME, or "".
func (u user) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(u.getenv("HOME"), name))
	return string(data)
}

// ask runs a shell command on the host, and returns what it printed. One that fails has no settings to tell.
func (u user) ask(command string) []byte {
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	out, _ := proc.Output(ctx, proc.Cmd{Argv: []string{"/bin/sh", "-c", command}, Dir: "/", Env: u.env})
	return out
}
