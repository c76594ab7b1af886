package sandbox

import (
	"path/filepath"
	"slices"
)

// store is where a package manager keeps what it downloads.
type store struct {
	variable string
	folder   string // in the cache
	usual    string // in HOME, if people keep settings there that they may have mounted
}

// stores are those that lie outside ~/.cache by default, and would be filled anew for each worktree.
// The caches of pip, uv, Poetry, Corepack and Yarn 1 are there already.
var stores = []store{
	{variable: "GOMODCACHE", folder: "go-mod"},
	{variable: "npm_config_cache", folder: "npm"},
	{variable: "pnpm_config_store_dir", folder: pnpmStore},
	{variable: "PNPM_HOME", folder: "pnpm-home"},
	{variable: "YARN_GLOBAL_FOLDER", folder: "yarn-global"},
	{variable: "BUN_INSTALL_CACHE_DIR", folder: "bun"},
	{variable: "UV_PYTHON_INSTALL_DIR", folder: "uv-python", usual: ".local/share/uv"},
	{variable: "CARGO_HOME", folder: "cargo", usual: ".cargo"},
	{variable: "COMPOSER_CACHE_DIR", folder: "composer"},
}

// pnpmStore must be named. Left to itself pnpm puts its store on the mount that holds the project: in the worktree.
const pnpmStore = "pnpm-store"

// storeVariables point each store at the cache, unless one of the user's own mounts is in its usual place.
func storeVariables(cache string, extra []Mount) (env []string) {
	for _, s := range stores {
		mounted := func(m Mount) bool { return s.usual != "" && Within(m.At, filepath.Join(home(), s.usual)) }
		if !slices.ContainsFunc(extra, mounted) {
			env = append(env, s.variable+"="+filepath.Join(cache, s.folder))
		}
	}
	return env
}
