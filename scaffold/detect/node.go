package detect

import (
	"encoding/json"
	"slices"
	"strings"
)

func (p project) node() (r recipe) {
	var pkg struct {
		Scripts, Dependencies, DevDependencies map[string]any
		Workspaces                             any
	}
	if json.Unmarshal([]byte(p.read("package.json")), &pkg) != nil {
		return r
	}
	manager, install := p.nodeManager()
	for _, name := range []string{"lint", "typecheck", "build", "test"} {
		script, _ := pkg.Scripts[name].(string)
		words := strings.Fields(script)
		neverEnds := slices.Contains(words, "--watch") || slices.Contains(words, "--watchAll")
		if len(words) > 0 && !neverEnds && !strings.Contains(script, "no test specified") {
			r.checks = append(r.checks, manager+" run "+name)
		}
	}
	hasDependencies := len(pkg.Dependencies)+len(pkg.DevDependencies) > 0
	if hasDependencies || pkg.Workspaces != nil || p.has("pnpm-workspace.yaml", ".yarnrc.yml") {
		r.setup = []string{install}
	}
	r.awaitsDependencies = len(r.setup) == 0
	return r
}

// nodeManager names the package manager, and its way to install without writing a lockfile.
func (p project) nodeManager() (manager, install string) {
	switch {
	case p.has("pnpm-lock.yaml"):
		return "pnpm", "pnpm install --frozen-lockfile"
	case p.mentions("__metadata:", "yarn.lock"): // Yarn 2 and later
		return "yarn", "yarn install --immutable"
	case p.has("yarn.lock"):
		return "yarn", "yarn install --frozen-lockfile"
	case p.has("bun.lock", "bun.lockb"):
		return "bun", "bun install --frozen-lockfile"
	case p.locked("package-lock.json") || p.locked("npm-shrinkwrap.json"):
		return "npm", "npm ci"
	}
	return "npm", "npm install --no-package-lock"
}
