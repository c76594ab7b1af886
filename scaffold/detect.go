package scaffold

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
)

// DetectChecks guesses, from the files at root, the commands that test the
// project, and those that a fresh worktree needs before they can run. A
// Makefile's test or check target is the project's own word on how to test, so
// it replaces the checks of its languages. A file that cannot be read counts as absent.
func DetectChecks(root string) (checks, setup []string) {
	p := project{os.DirFS(root)}
	target := p.makeTarget()
	for _, detect := range []func() (checks, setup []string){p.golang, p.node, p.python, p.rust} {
		if c, s := detect(); len(c) > 0 || target != "" {
			checks, setup = append(checks, c...), append(setup, s...)
		}
	}
	if target != "" {
		checks = []string{"make " + target}
	}
	return checks, setup
}

// DetectSetup lists the commands that install what the lockfiles at root name.
// It follows no link out of root.
func DetectSetup(root string) (setup []string) {
	dir, err := os.OpenRoot(root)
	if err != nil {
		return nil
	}
	defer dir.Close()
	p := project{dir.FS()}
	_, setup = p.node()
	const pip = "python3 -m venv .venv && echo '*' >.venv/.gitignore && .venv/bin/pip install "
	for _, language := range [][][2]string{
		{{"uv.lock", "uv sync --frozen"}, {"poetry.lock", "poetry install"}, {"requirements.txt", pip + "-r requirements.txt"}, {"pyproject.toml", pip + "-e ."}},
		{{"go.mod", "go mod download"}},
		{{"Cargo.lock", "cargo fetch --locked"}, {"Cargo.toml", "cargo fetch"}},
		{{"Gemfile", "bundle install"}},
		{{"composer.json", "composer install --no-interaction"}},
	} {
		if i := slices.IndexFunc(language, func(tool [2]string) bool { return p.has(tool[0]) }); i >= 0 {
			setup = append(setup, language[i][1])
		}
	}
	return setup
}

type project struct{ fs.FS }

// has reports whether any of the files exists.
func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := fs.Stat(p, name)
		return err == nil
	})
}

func (p project) read(name string) string {
	text, _ := fs.ReadFile(p, name)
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

func (p project) golang() (checks, setup []string) {
	if p.has("go.mod") {
		checks = []string{"go vet ./...", "go test ./..."}
	}
	return checks, nil
}

func (p project) rust() (checks, setup []string) {
	switch {
	case p.mentions("[workspace]", "Cargo.toml"):
		checks = []string{"cargo test --workspace"}
	case p.has("Cargo.toml"):
		checks = []string{"cargo test"}
	}
	return checks, nil
}

func (p project) node() (checks, setup []string) {
	var pkg struct {
		Scripts, Dependencies, DevDependencies map[string]any
		Workspaces                             any
	}
	if json.Unmarshal([]byte(p.read("package.json")), &pkg) != nil {
		return nil, nil
	}
	manager, install := p.nodeManager()
	for _, name := range []string{"lint", "typecheck", "build", "test"} {
		script, _ := pkg.Scripts[name].(string)
		words := strings.Fields(script)
		neverEnds := slices.Contains(words, "--watch") || slices.Contains(words, "--watchAll")
		if len(words) > 0 && !neverEnds && !strings.Contains(script, "no test specified") {
			checks = append(checks, manager+" run "+name)
		}
	}
	if len(pkg.Dependencies)+len(pkg.DevDependencies) > 0 || pkg.Workspaces != nil || p.has("pnpm-workspace.yaml", ".yarnrc.yml") {
		setup = []string{install}
	}
	return checks, setup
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
	case p.has("package-lock.json", "npm-shrinkwrap.json"):
		return "npm", "npm ci"
	}
	return "npm", "npm install --no-package-lock"
}

func (p project) python() (checks, setup []string) {
	python := "python3"
	switch {
	case p.has("uv.lock"): // uv run installs what is missing
		python = "uv run python"
	case p.has("poetry.lock"):
		python, setup = "poetry run python", []string{"poetry install"}
	}
	settings := p.glob("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "requirements*.txt")
	tests := p.glob("test_*.py", "*_test.py", "tests/test_*.py", "tests/*_test.py", "tests/*/test_*.py", "test/test_*.py")
	pytest := p.has("pytest.ini", "conftest.py", "tests/conftest.py") || p.mentions("pytest", slices.Concat(settings, tests)...)
	switch {
	case !pytest && len(tests) == 0:
		return nil, setup
	case pytest || !p.mentions("TestCase", tests...):
		return []string{python + " -m pytest"}, setup
	}
	// Discovery enters only packages, and would find no test in a plain folder.
	check := python + " -m unittest discover"
	if dir, _, nested := strings.Cut(tests[0], "/"); nested && !p.has(dir+"/__init__.py") {
		check += " -s " + dir
	}
	return []string{check}, setup
}

func (p project) makeTarget() string {
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} { // make reads the first of these
		if !p.has(name) {
			continue
		}
		for _, target := range []string{"test", "check"} {
			rule := regexp.MustCompile(`(?m)^([\w./-]+ +)*` + target + `( +[\w./-]+)* *::?([^:=]|$)`)
			if rule.MatchString(p.read(name)) {
				return target
			}
		}
		break
	}
	return ""
}
