package sandbox

import (
	"os"
	"path/filepath"
	"strings"

	"autobuild/session/sandbox/proxy"
)

// Registries are where a project's packages come from.
type Registries struct {
	Hosts []proxy.Host
	// Env and Files, by their paths from HOME, tell the package managers inside what the user's own settings say.
	Env   []string
	Files map[string]string
}

// configureManagers gives the package managers their settings.
func (c *Command) configureManagers() {
	// The variable for pnpm 10 and older is npm_config_store_dir, of which npm complains each time it runs.
	c.writeSetting(".config/pnpm/rc", "store-dir="+filepath.Join(c.cacheInside(), pnpmStore)+"\n")
	for name, content := range c.registries.Files {
		c.writeSetting(name, content)
	}
}

// writeSetting writes a file in HOME, unless it was given the same last time: setup may have added to it since.
// Errors are dropped, since most commands never read it.
func (c *Command) writeSetting(name, content string) {
	folder := c.spec.Home
	if rest, ok := strings.CutPrefix(name, ".cache/"); ok && c.spec.Cache != "" {
		folder, name = c.spec.Cache, rest
	}
	root, err := os.OpenRoot(folder) // an earlier command may have left links there
	if err != nil {
		return
	}
	defer root.Close()
	note := name + ".given"
	removeUnlessRegular(root, note)
	if given, _ := root.ReadFile(note); string(given) == content {
		return
	}
	_ = c.makeFolders(root, filepath.Dir(name))
	for _, file := range []string{name, note} {
		removeUnlessRegular(root, file)
		_ = root.WriteFile(file, []byte(content), 0o644)
	}
}
