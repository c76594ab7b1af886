package git

import (
	"os"
	"path/filepath"
)

// standInFile, in a worktree's git directory, names the checkout that Locate gives in its place.
const standInFile = "autobuild-checkout"

// StandIn has Locate take the work tree for the checkout at root. Settings and logs are then that one's.
func (c Checkout) StandIn(root string) error {
	return os.WriteFile(filepath.Join(c.GitDir, standInFile), []byte(root), 0o666)
}

// standsInFor is the checkout that the work tree with this git directory is taken for, or "".
func standsInFor(gitDir string) string {
	root, _ := os.ReadFile(filepath.Join(gitDir, standInFile)) // few have one
	return string(root)
}
