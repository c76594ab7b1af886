// Package protected decides which changes wait for a person: those to files that something outside the sandbox
// obeys, and to the paths that the settings add.
//
// It is not part of autobuild's library: its names may change in any release.
package protected

import (
	"context"
	"path"
	"slices"
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/session/worktree"
)

// rule protects the paths that a pattern matches, or lifts their protection.
type rule struct {
	pattern       string
	lifts         bool
	sparesSamples bool
	onlyFiles     bool // a folder of that name is not meant
	capital       bool // the name is meant only as it starts in the pattern, with a capital
}

func (r rule) matches(name string) bool {
	if r.sparesSamples {
		name = outsideSamples(name)
	}
	if r.capital && !strings.HasPrefix(path.Base(name), path.Base(r.pattern)[:1]) {
		return false
	}
	if r.onlyFiles {
		return worktree.MatchesWhole(r.pattern, name)
	}
	return worktree.Matches(r.pattern, name)
}

// Rules say what is protected in one repository.
type Rules struct {
	pool   *worktree.Pool
	found  []rule // built in, or found in the repository
	users  []rule // from protected_paths, in its order
	always []rule // nothing lifts these
}

// Read works out the rules for a change from one tree to another.
func Read(ctx context.Context, pool *worktree.Pool, from, to string) (Rules, error) {
	c := pool.Config()
	user, err := pool.UserGit(ctx)
	if err != nil {
		return Rules{}, err
	}
	rules := Rules{pool: pool, always: alwaysProtected(c, user), found: builtInRules()}
	for _, entry := range c.ProtectedPaths {
		rules.users = append(rules.users, parseEntry(entry))
	}
	scripts, err := findScripts(pool, user, from)
	if err != nil {
		return rules, err
	}
	attributes, err := unfilteringFiles(ctx, pool.Repo(), from, to)
	if err != nil {
		return rules, err
	}
	for _, name := range attributes {
		rules.found = append(rules.found, rule{pattern: literal(name), onlyFiles: true})
	}
	for _, pattern := range scripts {
		rules.found = append(rules.found, rule{pattern: pattern, onlyFiles: true})
	}
	err = rules.followLinks(pool.Repo(), to)
	return rules, err
}

func alwaysProtected(c config.Config, user worktree.UserGit) (rules []rule) {
	patterns := slices.Clone(c.Copy)
	if c.SandboxDockerfile != "" { // it is built outside any sandbox
		patterns = append(patterns, c.SandboxDockerfile)
	}
	for _, name := range user.Sources { // a setting can be a command for the host
		patterns = append(patterns, literal(name))
	}
	for _, pattern := range patterns {
		rules = append(rules, rule{pattern: pattern})
	}
	return rules
}

// parseEntry reads one of protected_paths. Taking a built-in name away does so in every folder.
func parseEntry(entry string) rule {
	name, lifts := strings.CutPrefix(entry, "!")
	if !lifts {
		return rule{pattern: entry}
	}
	name = path.Clean(strings.TrimSpace(name))
	namesBuiltIn := slices.ContainsFunc(BuiltIn(), func(builtIn string) bool {
		return worktree.Matches(builtIn, name) || worktree.Matches(name, builtIn)
	})
	if namesBuiltIn {
		name = inAnyFolder(name)
	}
	return rule{pattern: name, lifts: true}
}

// Pick returns the changes that need a person's consent.
func (r Rules) Pick(changes []git.Change) (picked []git.Change) {
	for _, c := range changes {
		isLink := c.Old.Mode == git.ModeLink || c.New.Mode == git.ModeLink
		isCovered := r.covers(c.Path) || isLink && len(r.below(c.Path)) > 0
		if isCovered || ChangesSubmodules(c) || len(r.AddedRegistries(c)) > 0 {
			picked = append(picked, c)
		}
	}
	return picked
}

// covers reports whether a path is protected. The last rule that matches it decides.
func (r Rules) covers(name string) bool {
	for _, rule := range slices.Backward(r.all()) {
		if rule.matches(name) {
			return !rule.lifts
		}
	}
	return false
}

func (r Rules) all() []rule { return slices.Concat(r.found, r.users, r.always) }

// ChangesSubmodules reports whether a change is to a submodule, or to where they come from.
func ChangesSubmodules(c git.Change) bool {
	isSubmodule := c.Old.Mode == git.ModeSubmodule || c.New.Mode == git.ModeSubmodule
	return isSubmodule || worktree.Matches(".gitmodules", c.Path)
}

// Idle lists the entries of protected_paths that start with "!" and take nothing away.
func Idle(ctx context.Context, pool *worktree.Pool, tree string) (idle []string, err error) {
	rules, err := Read(ctx, pool, tree, tree)
	for i, entry := range pool.Config().ProtectedPaths {
		exception := rules.users[i]
		earlier := slices.Concat(rules.found, rules.users[:i])
		sparesAttributes := path.Base(exception.pattern) == ".gitattributes" // only some changes to it wait
		if exception.lifts && !sparesAttributes && !slices.ContainsFunc(earlier, exception.overlaps) {
			idle = append(idle, entry)
		}
	}
	return idle, err
}

// overlaps reports whether an exception names a part of what another rule protects, or all of it.
func (r rule) overlaps(other rule) bool {
	if other.lifts {
		return false
	}
	if other.matches(r.pattern) {
		return true
	}
	name, isAnywhere := strings.CutPrefix(other.pattern, "**/")
	isWholeFolder := strings.HasSuffix(r.pattern, "/**")
	return r.matches(name) || isAnywhere && isWholeFolder
}
