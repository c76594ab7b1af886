package registry

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autobuild/internal/proc"
	"autobuild/session/sandbox"
)

// askTimeout bounds a package manager that hangs.
const askTimeout = 30 * time.Second

// user is the settings of whoever runs autobuild.
type user struct {
	env      []string
	checkout string
}

func userOf(box sandbox.Sandbox) user { return user{env: box.HostEnviron(), checkout: box.Root} }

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
	mayBeAnAgents := func(dir string) bool {
		return !filepath.IsAbs(dir) || u.checkout != "" && sandbox.Within(dir, u.checkout)
	}
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), mayBeAnAgents)
	env := slices.DeleteFunc(slices.Clone(u.env), u.leadsToCheckout)
	env = append(env, "PATH="+strings.Join(dirs, ":"))
	out, _ := proc.Output(ctx, proc.Cmd{Argv: []string{"/bin/sh", "-c", command}, Dir: "/", Env: env})
	return out
}

// leadsToCheckout reports whether a variable, such as NODE_OPTIONS, could have a program load what an agent wrote.
// Where the checkout holds HOME, the user's own settings lie in it too.
func (u user) leadsToCheckout(entry string) bool {
	return u.checkout != "" && !sandbox.Within(u.getenv("HOME"), u.checkout) && strings.Contains(entry, u.checkout+"/")
}
