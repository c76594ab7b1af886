package detect

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"
)

type packageJSON struct {
	Name, PackageManager                   string
	Scripts, Dependencies, DevDependencies map[string]any
	Workspaces                             any
}

func (p project) packageJSON() (pkg packageJSON, err error) {
	err = json.Unmarshal([]byte(p.read("package.json")), &pkg)
	return pkg, err
}

// script is the text of a script in the folder's package.json, or "".
func (p project) script(name string) string {
	pkg, _ := p.packageJSON() // one that cannot be read has no scripts
	script, _ := pkg.Scripts[name].(string)
	return strings.TrimSpace(script)
}

func (p project) node(above parts) *part {
	if !p.has("package.json", "pnpm-workspace.yaml") {
		return nil
	}
	pkg, _ := p.packageJSON() // offerScripts reports one that cannot be read
	found := &part{project: p, language: node, manifest: "package.json", name: pkg.Name}
	for _, outer := range above {
		if outer.language == node && outer.hasMember(p.dir) {
			found.workspace = outer.home()
			return found
		}
	}
	install := ""
	found.installer, install, found.source = p.nodeManager(pkg)
	hasDependencies := len(pkg.Dependencies)+len(pkg.DevDependencies) > 0
	if hasDependencies || pkg.Workspaces != nil || p.has("pnpm-workspace.yaml", ".yarnrc.yml") {
		found.setup = []string{install}
	}
	found.awaitsDependencies = len(found.setup) == 0
	return found
}

// hasMember reports whether this is a workspace, and dir one of its packages.
func (p project) hasMember(dir string) (member bool) {
	var pnpm struct{ Packages []any }
	_ = yaml.Unmarshal([]byte(p.read("pnpm-workspace.yaml")), &pnpm) // pnpm will say what is wrong with it
	pkg, _ := p.packageJSON()
	listed, _ := pkg.Workspaces.([]any)
	if table, ok := pkg.Workspaces.(map[string]any); ok {
		listed, _ = table["packages"].([]any)
	}
	for _, entry := range slices.Concat(listed, pnpm.Packages) {
		pattern, _ := entry.(string)
		pattern, negated := strings.CutPrefix(pattern, "!")
		matched, _ := doublestar.Match(path.Clean(pattern), relative(p.dir, dir))
		if matched && within(dir, p.dir) {
			member = !negated
		}
	}
	return member
}

// nodeManager names the package manager, its way to install without writing a lockfile, and the file that says so.
func (p project) nodeManager(pkg packageJSON) (manager, install, source string) {
	bunLock := p.first("bun.lock", "bun.lockb")
	npmLock := p.first("package-lock.json", "npm-shrinkwrap.json")
	declared, _, _ := strings.Cut(pkg.PackageManager, "@")
	switch {
	case declared == "npm" && npmLock != "" && p.locked(npmLock):
		return "npm", "npm ci", npmLock
	case p.locked("pnpm-lock.yaml"):
		return "pnpm", "pnpm install --frozen-lockfile", "pnpm-lock.yaml"
	case p.mentions("__metadata:", "yarn.lock"): // Yarn 2 and later
		return "yarn", "yarn install --immutable", "yarn.lock"
	case p.has("yarn.lock"):
		return "yarn", "yarn install --frozen-lockfile", "yarn.lock"
	case bunLock != "":
		return "bun", "bun install --frozen-lockfile", bunLock
	case npmLock != "" && p.locked(npmLock):
		return "npm", "npm ci", npmLock
	case declared == "pnpm" || p.has("pnpm-workspace.yaml", "pnpm-lock.yaml"):
		return "pnpm", "pnpm install --no-lockfile", ""
	}
	return "npm", "npm install --no-package-lock", ""
}

// checkNames are what scripts and Makefile targets that check are called, in the order to run them. Each row is one
// job, so only the first of its names that can be used is.
var checkNames = []string{
	"format:check format-check format_check fmt:check fmt-check check:format check-format check:fmt check-fmt " +
		"fmtcheck prettier:check prettier-check check:prettier lint:format lint:prettier",
	"lint:check lint lint:ci check:lint",
	"typecheck type-check type:check check-types check:types types:check test:types lint:types tsc mypy",
	"build",
	"test test:ci test:run test:unit tests test-unit unit-test",
	"check",
}

// offerScripts offers the scripts of a package.json that are named like checks.
func (f *finder) offerScripts(p *part) {
	if _, err := p.packageJSON(); err != nil && p.has("package.json") {
		f.leaveOut(p.path("package.json"), "it is not valid: "+err.Error())
	}
	rows := checkNames
	if p.workspace != nil || len(f.parts.members(p)) > 0 {
		rows = append([]string{"build"}, rows...) // packages import what the others build
	}
	for _, row := range rows {
		for name := range strings.FieldsSeq(row) {
			script := p.script(name)
			if script == "" || strings.Contains(script, "no test specified") {
				continue
			}
			if name == "build" && p.workspace != nil && f.buildsAt(p.workspace.dir) {
				continue
			}
			command := cmp.Or(p.home().installer, "npm") + " run " + name
			why := p.path("package.json") + ": the " + name + " script"
			if f.offer(candidate{dir: p.dir, command: command, why: why, mayAdapt: name == "lint"}) {
				break
			}
			if name == "test" {
				f.offerStepsOfTest(p)
			}
		}
	}
}

// offerStepsOfTest saves the checks of a test script that also formats, as `npm run format && npm run unit` does.
func (f *finder) offerStepsOfTest(p *part) {
	if !strings.HasSuffix(f.objection(f.trace(p.dir, "npm run test")), rewrites) {
		return
	}
	for _, step := range splitScript(p.script("test")) {
		program, _, _ := strings.Cut(step, " ")
		if !oneOf(program, packageManagers) {
			step = p.home().exec() + step
		}
		t := f.trace(p.dir, step)
		if t.does(builds, lints, tests) && !strings.Contains(program, "=") {
			f.offer(candidate{dir: p.dir, command: step, why: p.path("package.json") + ": a step of the test script"})
		}
	}
}

// buildsAt reports whether a check builds a workspace with a program of the project's own, which does so for all.
func (f *finder) buildsAt(dir string) bool {
	return slices.ContainsFunc(f.work(), func(c call) bool {
		return c.dir == dir && c.job() == builds && c.tool == "node"
	})
}

// exec goes before a program that the part has installed.
func (p *part) exec() string {
	if p.installer == "npm" {
		return "npx --no-install "
	}
	return map[string]string{"pnpm": "pnpm exec ", "yarn": "yarn run ", "bun": "bun run "}[p.installer]
}
