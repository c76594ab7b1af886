package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// partsFor lists the parts whose setup a command needs. A program that is not known may need any that is near.
func (f *finder) partsFor(t trace) (needed []*part) {
	for _, c := range t.calls {
		language := cmp.Or(c.language, c.via)
		for _, p := range f.parts {
			owns := f.parts.owner(p.language, c.dir) == p
			speaks := p.language == language || p.language == c.via
			mayUse := language == "" && c.role == unknown && (owns || within(p.dir, c.dir))
			if (owns && speaks) || mayUse {
				needed = addNew(needed, p.home())
			}
		}
	}
	return needed
}

// lacks says what a command needs and would not find in a worktree, or is "".
func (f *finder) lacks(c candidate, t trace) string {
	for _, p := range f.partsFor(t) {
		if len(p.setup) > 0 && !f.Has(p.installer) {
			return p.installer + " is not installed"
		}
	}
	for _, one := range slices.Concat(t.runners, t.calls) {
		if isAside(one.dir) && !f.isSetUp(one) {
			return "nothing is installed for " + one.dir
		}
		if one.role != plumbing && !f.provides(one, t) {
			return one.words[0] + " is not installed"
		}
		readsVenv := one.tool == "flake8" && len(f.subjects(one)) == 0 && !f.flake8SkipsVenv(one)
		if readsVenv && !strings.Contains(c.command, "flake8") {
			return "its flake8 would read .venv"
		}
	}
	return ""
}

// isSetUp is false for a call in a project that is not one of the parts.
func (f *finder) isSetUp(c call) bool {
	return !f.top.at(c.dir).has("package.json", "go.mod", "pyproject.toml", "Cargo.toml") ||
		slices.Contains(f.parts.folders(), c.dir)
}

// systemPrograms come from no package.json.
const systemPrograms = packageManagers + " node npx bunx deno make go cargo python python3 uv poetry"

// provides reports whether the machine, the repository or setup has a call's program.
func (f *finder) provides(c call, t trace) bool {
	name := c.words[0]
	pkg := f.parts.owner(node, c.dir)
	py := f.parts.owner(python, c.dir)
	switch {
	case strings.Contains(name, unsure):
		return true
	case path.IsAbs(name):
		return f.Has(name)
	case strings.Contains(name, "/") && !strings.HasPrefix(name, "@"):
		bySetup := anyOf(strings.Split(name, "/"), ".venv node_modules vendor")
		return bySetup || t.does(builds) || (f.top.at(c.dir).has(name) && !f.top.at(c.dir).ignores(path.Dir(name)))
	case c.via == node && !oneOf(name, systemPrograms) && (c.language == node || c.role == unknown):
		byNpx := slices.ContainsFunc(t.runners, func(r call) bool { return r.tool == "npx" })
		return byNpx || (pkg != nil && len(pkg.home().setup) > 0) || f.Has(name)
	case py != nil && oneOf(name, "python python3 pip") && len(py.home().setup) > 0:
		return true
	case py != nil && !oneOf(name, systemPrograms):
		if oneOf(name, pipTools) || c.via == python || py.dependsOn(name) {
			return true
		}
	}
	return f.Has(name) || (c.via == ruby && name != "bundle")
}
