package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// Whichever tool manages a Python project, its environment is .venv in the worktree. The user's own
// would import the user's checkout, and installing into it would change it under them.
const (
	// makeVenv starts afresh, so that a dependency which a task has removed is gone. Its star is
	// escaped and not quoted: a bare one would count as naming every file, and setup would run after each change.
	makeVenv   = `rm -rf .venv && python3 -m venv .venv && echo \* >.venv/.gitignore`
	venvPython = ".venv/bin/python"
	pipInstall = venvPython + " -m pip install "
	// outsideAnyVenv goes before a tool that would install into an environment that is active.
	outsideAnyVenv = "env -u VIRTUAL_ENV -u CONDA_PREFIX "
)

var pythonManifests = []string{"pyproject.toml", "setup.py", "Pipfile", "requirements.txt", "requirements/base.txt"}

func (p project) python(above parts) *part {
	outer := above.owner(python, p.dir)
	manifest := p.first(pythonManifests...)
	switch {
	case p.dir == ".":
	case outer != nil && outer.holdsOwnDependencies() && (manifest == "" || isAside(p.dir)):
		return nil // it is a folder of the outer project
	case manifest == "" && !p.has("manage.py"):
		return nil
	}
	found := &part{project: p, language: python, name: p.projectName()}
	found.manifest = cmp.Or(manifest, p.first("manage.py", "setup.cfg", "pytest.ini", "tests", "test"), ".")
	if outer != nil && outer.pyproject("tool.uv.workspace") != "" && !p.has("uv.lock") {
		found.workspace = outer
		return found
	}
	found.installer, found.source, found.setup = p.pythonSetup(needs{tools: found.testTools(nil)})
	hasTests := found.testRunner(nil) != "" || p.has("manage.py")
	if manifest == "" && len(found.setup) == 0 && !hasTests && len(p.glob("*.py")) == 0 {
		return nil
	}
	found.awaitsDependencies = hasTests && len(found.setup) == 0
	return found
}

func (p *part) holdsOwnDependencies() bool {
	inPyproject := p.pyproject("project") != "" || p.usesPoetry()
	return inPyproject || len(p.requirements(nil)) > 0 || p.has("setup.py", "Pipfile")
}

// needs is what the checks need besides the project's own dependencies.
type needs struct {
	tools []string
	// installs are arguments of pip install.
	installs []string
}

// pythonSetup gives the program that manages the project, the file that says so, and the steps.
func (p project) pythonSetup(n needs) (installer, source string, steps []string) {
	switch {
	case p.has("uv.lock"):
		return "uv", "uv.lock", p.uvSetup(n)
	case p.has("poetry.lock") || p.usesPoetry():
		return "poetry", p.first("poetry.lock"), p.poetrySetup(n)
	case p.has("Pipfile"):
		return "pipenv", "Pipfile", p.pipenvSetup(n)
	}
	return "python3", p.first(p.requirements(nil)...), p.pipSetup(n)
}

// manageScript is the part's manage.py, which is often a folder down, or "".
func (p *part) manageScript() string {
	for _, name := range p.glob("manage.py", "*/manage.py") {
		dir := path.Dir(name)
		isOwn := dir == "." || (p.holdsOwnDependencies() && !isAside(dir) && !p.at(p.path(dir)).has(pythonManifests...))
		if isOwn && !p.mentions("flask", name) {
			return name
		}
	}
	return ""
}

// testTools lists what must be installed to run the tests.
func (p *part) testTools(all parts) []string {
	if p.testRunner(all) == "pytest" {
		return []string{"pytest"}
	}
	return nil
}

// testRunner is the module that runs the tests, with its arguments, or "" if there are none.
func (p *part) testRunner(all parts) string {
	settings := p.glob("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "Pipfile", "*requirements*.txt")
	tests := p.glob(
		"test_*.py", "*_test.py", "tests/test_*.py", "tests/*_test.py", "tests/*/test_*.py", "test/test_*.py",
	)
	testsInPackages := slices.DeleteFunc(p.glob("*/tests/test_*.py", "src/*/tests/test_*.py"), func(name string) bool {
		folder, _, _ := strings.Cut(name, "/")
		return p.at(p.path(folder)).has(pythonManifests...) // they are another part's
	})
	onlyHoldsOthers := len(tests)+len(testsInPackages) == 0 && slices.ContainsFunc(all, func(other *part) bool {
		return other != p && other.language == python && within(other.dir, p.dir)
	})
	switch {
	case p.manageScript() != "":
		if p.dependsOn("pytest-django") || p.mentions("DJANGO_SETTINGS_MODULE", "pytest.ini") {
			return "pytest"
		}
		return ""
	case onlyHoldsOthers:
		return ""
	case p.has("pytest.ini", "conftest.py", "tests/conftest.py"),
		p.mentions("pytest", slices.Concat(settings, tests)...),
		len(tests) == 0 && len(testsInPackages) > 0:
		return "pytest"
	case len(tests) == 0:
		return ""
	case !p.mentions("TestCase", tests...):
		return "pytest"
	}
	// Discovery enters only packages, and would find no test in a plain folder.
	dir, _, nested := strings.Cut(tests[0], "/")
	if nested && !p.has(dir+"/__init__.py") {
		return "unittest discover -s " + dir
	}
	return "unittest discover"
}

func (p project) uvSetup(n needs) []string {
	sync := "UV_PROJECT_ENVIRONMENT=.venv uv sync"
	if p.locked("uv.lock") {
		sync += " --frozen"
	}
	if p.mentions("[tool.uv.workspace]", "pyproject.toml") {
		sync += " --all-packages"
	}
	sync += options("--extra", p.extras(n.tools)) + options("--group", p.groups(n.tools))
	return p.withTools(n, "uv pip install --python .venv ", sync)
}

func (p project) poetrySetup(n needs) []string {
	groups := wantedSets(p.poetryGroups(), n.tools)
	if len(groups) == 0 {
		groups = p.groups(n.tools)
	}
	install := outsideAnyVenv + "POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"
	install += options("--extras", p.extras(n.tools)) + options("--with", groups)
	return p.withTools(n, pipInstall, "rm -rf .venv", install)
}

func (p project) pipenvSetup(n needs) []string {
	install := "pipenv install --dev --skip-lock"
	if p.locked("Pipfile.lock") {
		install = "pipenv sync --dev"
	}
	return p.withTools(n, pipInstall, makeVenv, outsideAnyVenv+install)
}

// pipSetup is empty for a project that needs only the standard library.
func (p project) pipSetup(n needs) []string {
	var steps []string
	// These are installed by themselves: if they have hashes, pip takes nothing that has none.
	requirements := options("-r", p.requirements(n.tools))
	if requirements != "" {
		steps = append(steps, pipInstall+strings.TrimSpace(requirements))
	}
	extras := p.extras(n.tools)
	switch {
	case p.installable() && len(extras) > 0:
		steps = append(steps, pipInstall+"-e '.["+strings.Join(extras, ",")+"]'")
	case p.installable():
		steps = append(steps, pipInstall+"-e .")
	case hasKey(p.pyproject("project"), "dependencies") || len(extras) > 0:
		steps = append(steps, listDependencies(extras)+" >.venv/needs.txt", pipInstall+"-r .venv/needs.txt")
	}
	groups := options("--group", p.groups(n.tools))
	if groups != "" {
		steps = append(steps, pipInstall+"'pip>=25.1'", pipInstall+strings.TrimSpace(groups))
	}
	if len(steps)+len(n.tools)+len(n.installs) == 0 {
		return nil
	}
	venv := makeVenv
	// A project that tells pip of no dependency has them from the system, or from conda.
	if len(steps) == 0 || p.has("environment.yml", "environment.yaml") {
		venv = strings.Replace(venv, "-m venv", "-m venv --system-site-packages", 1)
	}
	return p.withTools(n, pipInstall, append([]string{venv}, steps...)...)
}

// listDependencies prints those of an application that pip cannot build. It reads them when it runs, so
// that it follows the tasks' changes.
func listDependencies(extras []string) string {
	lists := `*p.get("dependencies", [])`
	for _, extra := range extras {
		lists += `, *p["optional-dependencies"]["` + extra + `"]`
	}
	const read = `import tomllib; p = tomllib.load(open("pyproject.toml", "rb"))["project"]`
	return venvPython + " -c '" + read + "; print(" + lists + `, sep="\n")'`
}

// withTools adds the steps that install what the checks need. A tool of which the project has its own version stays.
func (p project) withTools(n needs, install string, steps ...string) []string {
	var packages []string
	for _, arguments := range n.installs {
		switch {
		case !strings.HasPrefix(arguments, "-"):
			packages = append(packages, arguments)
		case !strings.Contains(strings.Join(steps, " "), arguments):
			steps = append(steps, install+arguments)
		}
	}
	for _, tool := range n.tools {
		if !strings.Contains(strings.Join(packages, " "), tool+"=") {
			packages = addNew(packages, tool+p.hookVersion(tool))
		}
	}
	if len(packages) == 0 {
		return steps
	}
	return append(steps, install+strings.Join(packages, " "))
}

// options gives a command one option for each value.
func options(flag string, values []string) (words string) {
	for _, value := range values {
		words += " " + flag + " " + text.Quote(value)
	}
	return words
}
