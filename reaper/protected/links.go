package protected

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/session/worktree"
)

// followLinks also protects the files that a tree's links show under a protected name.
func (r *Rules) followLinks(repo *git.Repo, tree string) error {
	const longestChain = 8
	links, err := repo.Links(tree)
	for range longestChain {
		known := len(r.found)
		for _, link := range links {
			r.followLink(link.Path, fromTop(repo.Dir, path.Dir(link.Path), link.Target))
		}
		if len(r.found) == known {
			break
		}
	}
	return err
}

// followLink protects what is behind one link. The target is "" if it is outside the repository.
func (r *Rules) followLink(name, target string) {
	if target == "" {
		return
	}
	rests := []string{"."}
	if !r.covers(name) {
		rests = r.below(name)
	}
	for _, rest := range rests {
		behind := rule{pattern: path.Join(literal(target), rest)}
		if !slices.Contains(r.found, behind) {
			r.found = append(r.found, behind)
		}
	}
}

// below lists the patterns of what would be protected in a folder because of its name, as workflows is in .github.
func (r Rules) below(dir string) (rests []string) {
	for _, rule := range r.all() {
		parts := strings.Split(path.Clean(rule.pattern), "/")
		for i := 1; i < len(parts); i++ {
			above, rest := path.Join(parts[:i]...), path.Join(parts[i:]...)
			isNamed := parts[i-1] != "**" && worktree.MatchesWhole(above, dir)
			if isNamed && !rule.lifts && r.covers(path.Join(dir, rest)) {
				rests = append(rests, rest)
			}
		}
	}
	return rests
}

// fromTop is the path in the repository for which name stands in the folder dir, or "" if that is outside it.
func fromTop(root, dir, name string) string {
	if path.IsAbs(name) {
		name, _ = filepath.Rel(root, name) // both are absolute
		dir = "."
	}
	name = path.Join(dir, name)
	if !filepath.IsLocal(name) || worktree.Matches(".git", name) {
		return ""
	}
	return name
}

var globSigns = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "}", `\}`)

// literal is a pattern that matches just this path.
func literal(name string) string { return globSigns.Replace(name) }
