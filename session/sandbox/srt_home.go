package sandbox

import (
	"errors"
	"os"
	"path/filepath"
)

// homeInside is the command's HOME.
func (c *Command) homeInside() string {
	if c.box.CanMount() {
		return home()
	}
	return c.spec.Home
}

// cacheInside is the command's ~/.cache.
func (c *Command) cacheInside() string {
	if c.box.CanMount() || c.spec.Cache == "" {
		return filepath.Join(c.homeInside(), ".cache")
	}
	return c.spec.Cache
}

// linkHome is makeHome for a sandbox that cannot mount. What would be mounted in HOME is linked there.
func (c *Command) linkHome() error {
	for _, m := range c.mounts {
		if !m.private {
			continue
		}
		if err := os.MkdirAll(m.Host, 0o700); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(c.spec.Home) // an earlier command may have left links there
	if err != nil {
		return err
	}
	defer root.Close()
	var linked []string
	for _, m := range c.mounts {
		path, err := filepath.Rel(home(), m.At)
		inHome := err == nil && path != "." && filepath.IsLocal(path)
		if !inHome || m.Host == "" || withinAny(m.At, linked) {
			continue
		}
		linked = append(linked, m.At)
		if err := c.link(root, path, m.Host); err != nil {
			return err
		}
	}
	return nil
}

// link makes path a link to target, in place of whatever is there.
func (c *Command) link(root *os.Root, path, target string) error {
	if err := c.makeFolders(root, filepath.Dir(path)); err != nil {
		return err
	}
	present, _ := root.Readlink(path) // "" unless it is a link
	if present == target {
		return nil
	}
	return errors.Join(root.RemoveAll(path), root.Symlink(target, path))
}
