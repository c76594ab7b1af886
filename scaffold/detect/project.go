package detect

import (
	"io/fs"
	"slices"
	"strings"
)

// project is the files of a repository. One that cannot be read counts as absent.
type project struct{ fs.FS }

// has reports whether any of the files exists.
func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := fs.Stat(p, name)
		return err == nil
	})
}

func (p project) read(name string) string {
	text, _ := fs.ReadFile(p, name) // what cannot be read is absent
	return strings.TrimPrefix(string(text), "\ufeff")
}

// mentions reports whether any of the files holds word.
func (p project) mentions(word string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(p.read(name), word) })
}

func (p project) glob(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(p, pattern) // fails only on a malformed pattern
		names = append(names, matches...)
	}
	return names
}

// present returns those of the files that exist.
func (p project) present(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !p.has(name) })
}

// locked reports whether there is a lockfile that a worktree will have too. Libraries often ignore theirs.
func (p project) locked(lockfile string) bool {
	ignored := slices.ContainsFunc(strings.Fields(p.read(".gitignore")), func(pattern string) bool {
		return strings.TrimLeft(pattern, "*/") == lockfile
	})
	return p.has(lockfile) && !ignored
}
