package detect

import (
	"slices"
	"strings"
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

func (p project) python() (r recipe) {
	runner := p.testRunner()
	pytest := runner == "pytest"
	switch {
	case p.has("uv.lock"):
		r.setup = p.uvSetup(pytest)
	case p.has("poetry.lock") || p.usesPoetry():
		r.setup = p.poetrySetup(pytest)
	case p.has("Pipfile"):
		r.setup = p.pipenvSetup(pytest)
	default:
		r.setup = p.pipSetup(pytest)
	}
	r.awaitsDependencies = runner != "" && len(r.setup) == 0
	python := "PATH=.venv/bin:$PATH python3" // setup makes that once there is something to install
	if len(r.setup) > 0 {
		python = venvPython
		r.activate = ". .venv/bin/activate && "
	}
	if !p.installable() && len(p.glob("src/*.py", "src/*/*.py")) > 0 {
		python = "PYTHONPATH=src " + python
	}
	if runner != "" {
		r.checks = []string{python + " -m " + runner}
	}
	return r
}

// testRunner is the module that runs the tests, with its arguments, or "" if there are none.
func (p project) testRunner() string {
	settings := p.glob("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "Pipfile", "*requirements*.txt")
	tests := p.glob(
		"test_*.py", "*_test.py", "tests/test_*.py", "tests/*_test.py", "tests/*/test_*.py", "test/test_*.py",
	)
	testsInPackages := p.glob("*/tests/test_*.py", "src/*/tests/test_*.py")
	switch {
	case p.has("pytest.ini", "conftest.py", "tests/conftest.py"),
		p.mentions("pytest", slices.Concat(settings, tests)...),
		strings.Contains(p.makefile(), "pytest"),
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

func (p project) uvSetup(pytest bool) []string {
	sync := "UV_PROJECT_ENVIRONMENT=.venv uv sync"
	if p.locked("uv.lock") {
		sync += " --frozen"
	}
	if p.mentions("[tool.uv.workspace]", "pyproject.toml") {
		sync += " --all-packages"
	}
	sync += options("--extra", p.testExtras()) + options("--group", p.testGroups())
	return withPytest(pytest, "uv pip install --python .venv ", sync)
}

func (p project) poetrySetup(pytest bool) []string {
	groups := forTests(func(name string) bool { return p.mentions("poetry.group."+name+".", "pyproject.toml") })
	if len(groups) == 0 {
		groups = p.testGroups()
	}
	install := outsideAnyVenv + "POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"
	install += options("--extras", p.testExtras()) + options("--with", groups)
	return withPytest(pytest, pipInstall, "rm -rf .venv", install)
}

func (p project) pipenvSetup(pytest bool) []string {
	install := "pipenv install --dev --skip-lock"
	if p.locked("Pipfile.lock") {
		install = "pipenv sync --dev"
	}
	return withPytest(pytest, pipInstall, makeVenv, outsideAnyVenv+install)
}

// pipSetup is empty for a project that needs only the standard library.
func (p project) pipSetup(pytest bool) []string {
	var steps []string
	// These are installed by themselves: if they have hashes, pip takes nothing that has none.
	requirements := options("-r", p.requirements())
	if requirements != "" {
		steps = append(steps, pipInstall+strings.TrimSpace(requirements))
	}
	extras := p.testExtras()
	switch {
	case p.installable() && len(extras) > 0:
		steps = append(steps, pipInstall+"-e '.["+strings.Join(extras, ",")+"]'")
	case p.installable():
		steps = append(steps, pipInstall+"-e .")
	case hasKey(p.pyproject("project"), "dependencies") || len(extras) > 0:
		steps = append(steps, listDependencies(extras)+" >.venv/needs.txt", pipInstall+"-r .venv/needs.txt")
	}
	groups := options("--group", p.testGroups())
	if groups != "" {
		steps = append(steps, pipInstall+"'pip>=25.1'", pipInstall+strings.TrimSpace(groups))
	}
	if len(steps) == 0 && !pytest {
		return nil
	}
	venv := makeVenv
	// A project that tells pip of no dependency has them from the system, or from conda.
	if len(steps) == 0 || p.has("environment.yml", "environment.yaml") {
		venv = strings.Replace(venv, "-m venv", "-m venv --system-site-packages", 1)
	}
	return withPytest(pytest, pipInstall, append([]string{venv}, steps...)...)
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

// withPytest adds a step that installs pytest, if it is wanted. It changes nothing if the project has its own version.
func withPytest(wanted bool, install string, steps ...string) []string {
	if wanted {
		return append(steps, install+"pytest")
	}
	return steps
}

// options gives a command one option for each value.
func options(flag string, values []string) (words string) {
	for _, value := range values {
		words += " " + flag + " " + value
	}
	return words
}
