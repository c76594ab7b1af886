package reasons

import (
	"path"
	"strings"
)

// IsLockFile reports whether a file is a package manager's list of exact versions.
func IsLockFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	return isOneOf(lockNames, name) || isOneOf(".lock .lockb .lockfile", path.Ext(name))
}
