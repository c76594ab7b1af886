package worktree

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"autobuild/session/sandbox"
)

// mapping takes paths in the user's checkout to the same paths in a worktree.
type mapping struct {
	checkout, worktree string
	// spared lie in the checkout, and are no part of the project.
	spared []string
}

// inside returns a path as from the top of the checkout, if it lies there or leads there through a link.
func (m mapping) inside(path string) (name string, ok bool) {
	if !filepath.IsAbs(path) || m.checkout == "/" { // a checkout at the root would take in the system's own files
		return "", false
	}
	for _, form := range []string{filepath.Clean(path), sandbox.Resolve(path)} {
		spares := func(dir string) bool { return sandbox.Within(form, dir) }
		if sandbox.Within(form, m.checkout) && !slices.ContainsFunc(m.spared, spares) {
			name, err := filepath.Rel(m.checkout, form)
			return name, err == nil
		}
	}
	return "", false
}

// Covers reports whether a path lies in the checkout, or leads there.
func (m mapping) Covers(path string) bool {
	_, ok := m.inside(path)
	return ok
}

// path maps one path. One that is not the checkout's stays as it is.
func (m mapping) path(path string) string {
	name, ok := m.inside(path)
	if !ok {
		return path
	}
	mapped := filepath.Join(m.worktree, name)
	if strings.HasSuffix(path, "/") {
		mapped += "/"
	}
	return mapped
}

// separators can end a path in a list, a command line, an address or JSON.
const separators = " \t\n:;,=\"'()[]?"

// pathStart matches up to the second character of an absolute path. A path follows
// a separator, an option such as -I, or the start of an address that names no host.
var pathStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s:;,="'(\[]|(?:^|\s)-[A-Za-z]+|(?:file|unix)://|:///)(/)[^/]`)
})

// text maps every absolute path in a variable's value.
func (m mapping) text(value string) string {
	var mapped strings.Builder
	for strings.Contains(value, "/") {
		match := pathStart().FindStringSubmatchIndex(value)
		if match == nil {
			break
		}
		start := match[2]
		end := start + pathLength(value[start:])
		mapped.WriteString(value[:start])
		mapped.WriteString(m.path(value[start:end]))
		value = value[end:]
	}
	return mapped.String() + value
}

// pathLength measures the path with which s starts. A separator is part of it if a file of that name exists.
func pathLength(s string) int {
	existing := 0
	for i := 1; i <= len(s); i++ {
		endsName := i == len(s) || s[i] == '/'
		if !endsName && strings.IndexByte(separators, s[i]) < 0 {
			continue
		}
		_, err := os.Lstat(s[:i])
		if err == nil {
			existing = i
		} else if endsName {
			break
		}
	}
	rest := strings.IndexAny(s[existing:], separators)
	if rest < 0 {
		return len(s)
	}
	return existing + rest
}
