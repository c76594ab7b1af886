package detect

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"autobuild/internal/keyval"
)

// project is the files of a repository, as seen from one of its folders. One that cannot be read counts as absent.
type project struct {
	repo fs.FS
	dir  string
}

// at is the repository as seen from dir, which is relative to its top.
func (p project) at(dir string) project { return project{p.repo, dir} }

// path is a file's name from the top of the repository.
func (p project) path(name string) string { return path.Join(p.dir, name) }

// has reports whether any of the files exists.
func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := fs.Stat(p.repo, p.path(name))
		return err == nil
	})
}

// read gives a file as UTF-8 with Unix line endings.
func (p project) read(name string) string {
	data, _ := fs.ReadFile(p.repo, p.path(name)) // what cannot be read is absent
	text, _ := keyval.Decode(data)
	return keyval.Unix(text)
}

// mentions reports whether any of the files holds word.
func (p project) mentions(word string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(p.read(name), word) })
}

func (p project) glob(patterns ...string) (names []string) {
	folder, err := fs.Sub(p.repo, p.dir)
	if err != nil {
		return nil
	}
	for _, pattern := range patterns {
		matches, _ := fs.Glob(folder, pattern) // fails only on a malformed pattern
		names = append(names, matches...)
	}
	return names
}

// present returns those of the files that exist.
func (p project) present(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !p.has(name) })
}

// first returns the first of the files that exists, or "".
func (p project) first(names ...string) string {
	for _, name := range names {
		if p.has(name) {
			return name
		}
	}
	return ""
}

// locked reports whether there is a lockfile that a worktree will have too. Libraries often ignore theirs.
func (p project) locked(lockfile string) bool { return p.has(lockfile) && !p.ignores(lockfile) }

// ignores reports whether a .gitignore names the file or folder itself.
func (p project) ignores(name string) (ignored bool) {
	full := p.path(name)
	for _, dir := range slices.Backward(foldersAbove(full)) {
		for line := range strings.Lines(p.at(dir).read(".gitignore")) {
			pattern, negated := strings.CutPrefix(strings.TrimSpace(line), "!")
			pattern = strings.TrimSuffix(pattern, "/")
			if !strings.Contains(pattern, "/") {
				pattern = "**/" + pattern
			}
			matched, _ := doublestar.Match(strings.TrimPrefix(pattern, "/"), relative(dir, full))
			if matched {
				ignored = !negated
			}
		}
	}
	return ignored
}

// foldersAbove lists the folders that hold name, from the nearest to the top.
func foldersAbove(name string) (dirs []string) {
	for name != "." && name != "/" {
		name = path.Dir(name)
		dirs = append(dirs, name)
	}
	return dirs
}

// within reports whether name is dir, or lies under it.
func within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// relative is the way from one folder of the repository to a file of it.
func relative(from, to string) string {
	way, _ := filepath.Rel(from, to) // both start at the top
	return way
}

// oneOf reports whether word is in a list that white space separates.
func oneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// anyOf reports whether any of the words is in such a list.
func anyOf(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return oneOf(word, list) })
}

// addNew appends those of the items that the list lacks.
func addNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
