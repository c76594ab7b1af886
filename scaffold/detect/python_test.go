package detect

import (
	"strings"
	"testing"
)

func TestDetectPython(t *testing.T) {
	const (
		named     = "[project]\nname = \"calc\"\n"
		built     = named + "[build-system]\nrequires = []\n"
		extras    = "[project.optional-dependencies]\ndocs = []\ndev = []\ntest = [\n  \"a\",\n]\n"
		groups    = "[dependency-groups]\ndev = []\n"
		functions = "def test_a(): pass"
		classes   = "class T(unittest.TestCase): pass"
	)
	const system = `rm -rf .venv && python3 -m venv --system-site-packages .venv && echo \* >.venv/.gitignore`
	short := strings.NewReplacer(
		makeVenv, "VENV", system, "SYSTEM", pipInstall, "PIP ", venvPython, "PY", outsideAnyVenv, "",
	)
	for name, tc := range map[string]struct {
		files         tree
		setup, checks string
	}{
		"no tests": {tree{"pyproject.toml": named, "src/a.py": ""}, "", ""},
		"src layout": {
			tree{"pyproject.toml": built, "src/a.py": "", "tests/test_a.py": functions},
			"VENV; PIP -e .; PIP pytest", "PY -m pytest",
		},
		"src layout, nothing to build": {
			tree{"pyproject.toml": named, "src/a.py": "", "tests/test_a.py": functions},
			"SYSTEM; PIP pytest", "PYTHONPATH=src PY -m pytest",
		},
		"src layout with a command": {
			tree{"pyproject.toml": named + "[project.scripts]\na = 'a:main'", "src/a.py": "", "test_a.py": classes},
			"VENV; PIP -e .", "PY -m unittest discover",
		},
		"conda": {
			tree{"environment.yml": "", "setup.py": "", "pytest.ini": ""},
			"SYSTEM; PIP -e .; PIP pytest", "PY -m pytest",
		},
		"extras and groups": {
			tree{"pyproject.toml": built + extras + groups, "src/a.py": "", "pytest.ini": ""},
			"VENV; PIP -e '.[test]'; PIP 'pip>=25.1'; PIP --group dev; PIP pytest", "PY -m pytest",
		},
		"setup.cfg": {
			tree{"setup.py": "", "setup.cfg": "[options.extras_require]\r\ntesting =\r\n  pytest\r\n"},
			"VENV; PIP -e '.[testing]'; PIP pytest", "PY -m pytest",
		},
		"setup.py": {
			tree{"setup.py": "setup(extras_require={'dev': []})", "test_a.py": classes},
			"VENV; PIP -e '.[dev]'", "PY -m unittest discover",
		},
		"requirements": {
			tree{"requirements.txt": "", "requirements-dev.txt": "pytest", "pyproject.toml": "[tool.other]\na = 1"},
			"VENV; PIP -r requirements.txt -r requirements-dev.txt; PIP pytest", "PY -m pytest",
		},
		"application": {
			tree{"pyproject.toml": named + "dependencies = []", "a/tests/test_a.py": functions},
			"VENV; " + listDependencies(nil) + " >.venv/needs.txt; PIP -r .venv/needs.txt; PIP pytest", "PY -m pytest",
		},
		"scripts": {tree{"test_a.py": functions}, "SYSTEM; PIP pytest", "PY -m pytest"},
		"scripts in src": {
			tree{"src/a.py": "", "tests/test_a.py": classes},
			"auto", "PYTHONPATH=src PATH=.venv/bin:$PATH python3 -m unittest discover -s tests",
		},
		"test package": {
			tree{"tests/test_a.py": classes, "tests/__init__.py": ""},
			"auto", "PATH=.venv/bin:$PATH python3 -m unittest discover",
		},
		"uv": {
			tree{"pyproject.toml": named + extras + groups, "uv.lock": "", "test_a.py": functions},
			"UV_PROJECT_ENVIRONMENT=.venv uv sync --frozen --extra test --group dev; " +
				"uv pip install --python .venv pytest",
			"PY -m pytest",
		},
		"poetry": {
			tree{"pyproject.toml": "[tool.poetry.group.test.dependencies]", "poetry.lock": "", "test_a.py": classes},
			"rm -rf .venv; POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true " +
				"poetry install --with test",
			"PY -m unittest discover",
		},
		"pipenv": {
			tree{"Pipfile": "pytest", "Pipfile.lock": ""},
			"VENV; pipenv sync --dev; PIP pytest", "PY -m pytest",
		},
		"make": {
			tree{"Makefile": "test:\n\tpytest", "setup.py": ""},
			"VENV; PIP -e .; PIP pytest", ". .venv/bin/activate && make test",
		},
	} {
		checks, setup := tc.files.commands(t)
		got := short.Replace(strings.Join(setup, "; ") + " | " + strings.Join(checks, "; "))
		want := short.Replace(tc.setup + " | " + tc.checks)
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}
