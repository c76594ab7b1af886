package worktree

import (
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/session/sandbox"
)

// Git can read settings from a file in the checkout, which landed work may then change.

var includeSettings = []string{"include.path", "includeif.*.path"}

// noteSources remembers the file that a setting is from, and the one that it includes, if those are in the checkout.
// origin is as `git config --show-origin` prints it. An included file need not exist, nor its condition hold.
func (g *gitSettings) noteSources(root, origin string, s git.Setting, home string) {
	from, isFile := strings.CutPrefix(origin, "file:")
	if isFile && !filepath.IsAbs(from) {
		from = filepath.Join(root, from)
	}
	if isFile && origin != g.lastOrigin {
		g.noteSource(root, from)
	}
	g.lastOrigin = origin
	if !hasKey(s, includeSettings) {
		return
	}
	included := expandTilde(s.Value, home)
	if !filepath.IsAbs(included) {
		included = filepath.Join(sandbox.Resolve(filepath.Dir(from)), included)
	}
	g.noteSource(root, included)
}

func (g *gitSettings) noteSource(root, file string) {
	throughFolder := filepath.Join(sandbox.Resolve(filepath.Dir(file)), filepath.Base(file))
	for _, path := range []string{filepath.Clean(file), throughFolder, sandbox.Resolve(file)} {
		name, inCheckout := strings.CutPrefix(path, root+"/")
		if inCheckout && !Matches(".git", name) && !slices.Contains(g.sources, name) {
			g.sources = append(g.sources, name)
		}
	}
}

// readSources is the text of all the sources, as they are now.
func (g *gitSettings) readSources(root string) string {
	var all strings.Builder
	for _, name := range g.sources {
		all.WriteString(readText(filepath.Join(root, name)) + "\x00")
	}
	return all.String()
}

func expandTilde(path, home string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return path
}
