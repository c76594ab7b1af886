package sandbox

import (
	"os"
	"path/filepath"
	"slices"
)

// An agent's settings say where its keys go, so they are never taken from a file that a session can write.

// readTrusted reads a file of settings. Where a session could have written it, only what is committed counts.
// The data is nil if there is none.
func (c *Command) readTrusted(path string) []byte {
	if c.sessionsCanWrite(path) {
		return c.box.readCommitted(path)
	}
	data, _ := os.ReadFile(path)
	return data
}

// sessionsCanWrite reports whether a path, or what it leads to, is in the checkout or in a folder that they work in.
func (c *Command) sessionsCanWrite(path string) bool {
	dirs := slices.Clone(c.spec.Writable)
	// In a repository of dotfiles, such as HOME itself, the folders of agents are the user's own.
	if c.box.Root != "" && (!Within(home(), c.box.Root) || filepath.Dir(path) == c.box.Root) {
		dirs = append(dirs, c.box.Root)
	}
	mounts, _ := c.box.extraMounts() // what is wrong with them is for Wrap to report
	for _, m := range mounts {
		if m.Writable {
			dirs = append(dirs, m.Host)
		}
	}
	path, _ = filepath.Abs(path) // with no working directory, a relative path leads to no file
	return slices.ContainsFunc(dirs, func(dir string) bool { return leadsInto(path, dir) })
}

// readCommitted reads a file of the checkout as it is at HEAD.
func (s Sandbox) readCommitted(path string) []byte {
	if s.Root == "" || s.Committed == nil {
		return nil
	}
	name, err := filepath.Rel(s.Root, path)
	if err != nil || !filepath.IsLocal(name) { // the user's own link may lead into the checkout
		name, _ = filepath.Rel(Resolve(s.Root), Resolve(path))
	}
	return s.Committed(name)
}
