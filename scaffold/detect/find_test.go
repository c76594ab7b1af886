package detect

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	workflowFile = ".github/workflows/ci.yml"
	pythonTest   = "def test_a(): pass"
)

// scripts is a package.json that has a dependency.
func scripts(list string) string { return `{"devDependencies": {"a": "1"}, "scripts": {` + list + `}}` }

// workflow has one job, with these lines under it.
func workflow(lines ...string) string {
	return "on: [push, pull_request]\njobs:\n  ci:\n    " + strings.Join(lines, "\n    ") + "\n"
}

// expectation has the checks, and a part of what is said about those left out.
type expectation struct {
	files           tree
	checks, leftOut string
}

func expect(t *testing.T, cases map[string]expectation, missing ...string) {
	t.Helper()
	short := strings.NewReplacer(". .venv/bin/activate", "VENV", ".venv/bin/python", "PY")
	for name, tc := range cases {
		plan := tc.files.find(t, missing...)
		got := short.Replace(strings.Join(Values(plan.Checks), "; "))
		if got != tc.checks {
			t.Errorf("%s:\n got %s\nwant %s", name, got, tc.checks)
		}
		says := func(c Choice) bool { return strings.Contains(c.Why, tc.leftOut) }
		if tc.leftOut != "" && !slices.ContainsFunc(plan.LeftOut, says) {
			t.Errorf("%s: nothing in %q says %q", name, plan.LeftOut, tc.leftOut)
		}
	}
}

func TestLayouts(t *testing.T) {
	expect(t, map[string]expectation{
		"two folders": {
			tree{
				"back end/requirements.txt": "", "back end/tests/test_a.py": pythonTest,
				"web/package.json": scripts(`"test": "jest", "type-check": "tsc", "format:check": "prettier -c ."`),
			},
			"cd web && npm run format:check; cd web && npm run type-check; cd web && npm run test; " +
				"cd 'back end' && PY -m pytest", "",
		},
		"not parts": {
			tree{
				"examples/a/go.mod": "", "node_modules/a/package.json": scripts(`"test": "jest"`), "tools/go.mod": "",
				"tools/tools.go": "//go:build tools", ".gitignore": "old/\r\n", "old/Cargo.toml": "",
			},
			"", "examples",
		},
		"Go modules": {
			tree{"go.mod": "", "x/y/go.mod": "", "x/y/a.go": ""},
			"go vet ./...; go test ./...; cd x/y && go vet ./...; cd x/y && go test ./...", "",
		},
		"Django": {tree{"manage.py": "", "requirements.txt": "", "a/tests/test_a.py": ""}, "PY manage.py test", ""},
		"Django, a folder down": {
			tree{"src/manage.py": "", "requirements.txt": ""}, "cd src && ../PY manage.py test", "",
		},
		"Django with its own requirements": {
			tree{"requirements.txt": "", "api/manage.py": "", "api/requirements.txt": ""},
			"cd api && PY manage.py test", "no check",
		},
		"Django with pytest": {
			tree{"api/manage.py": "", "api/requirements/local.txt": "pytest-django", "api/requirements/base.txt": ""},
			"cd api && PY -m pytest", "",
		},
		"Python's linters": {
			tree{
				"pyproject.toml": "\ufeff[tool.ruff.lint]\r\n[tool.black]\r\n[tool.mypy]\r\n", "a/__init__.py": "",
				".flake8": "[flake8]\nextend-exclude = a,\n  b\n",
			},
			"PY -m ruff check .; PY -m black --check .; PY -m flake8 --extend-exclude .venv,a,b; PY -m mypy a", "",
		},
		"Python's settings at the top": {
			tree{"ruff.toml": "fix = true", "mypy.ini": "", "api/requirements.txt": "", "api/a/__init__.py": ""},
			"cd api && PY -m ruff check . --no-fix; cd api && PY -m mypy --config-file ../mypy.ini a", "",
		},
		"workspace": {
			tree{
				"package.json":     `{"workspaces": ["p/*"], "scripts": {"lint": "eslint ."}}`,
				"p/a/package.json": `{"dependencies": {"b": "*"}, "scripts": {"test": "jest", "lint": "eslint src"}}`,
				"p/b/package.json": `{"name": "b", "scripts": {"build": "tsc"}}`,
			},
			"npm run lint; cd p/b && npm run build; cd p/a && npm run test", "",
		},
		"workspace with a build of its own": {
			tree{
				"package.json":   `{"workspaces": ["a"], "scripts": {"build": "node build.js && node fix-paths.js"}}`,
				"a/package.json": scripts(`"build": "rollup"`),
			},
			"npm run build", "",
		},
		"workspace that runs its members' scripts": {
			tree{
				"package.json": scripts(`"test": "turbo run test"`), "pnpm-workspace.yaml": "packages: [a]",
				"a/package.json": scripts(`"test": "jest"`),
			},
			"pnpm run test", "",
		},
	})
}

func TestHarmIsFoundThroughScriptsAndTargets(t *testing.T) {
	const goChecks = "go vet ./...; go test ./..."
	expect(t, map[string]expectation{
		"fix": {
			tree{"package.json": scripts(`"lint": "run-s l:*", "l:a": "eslint --fix src", "l:b": "prettier -w ."`)},
			"npx --no-install eslint src; npx --no-install prettier . --check", rewrites,
		},
		"watch": {
			tree{"package.json": scripts(`"test": "npm run unit -- --watch", "unit": "jest", "test:ci": "jest --ci"`)},
			"npm run test:ci", neverEnds,
		},
		"watch outside CI": {
			tree{"package.json": scripts(`"test": "react-scripts test"`)}, "export CI=true && npm run test", "",
		},
		"posttest": {tree{"package.json": scripts(`"test": "jest", "posttest": "npm publish"`)}, "", ""},
		"own script": {
			tree{"package.json": scripts(`"build": "vite build && node bin/deploy.js"`)}, "", deploys,
		},
		"prerequisite": {
			tree{"go.mod": "", "Makefile": "GO ?= go\ntest: tidy\n\t$(GO) test ./...\ntidy:\n\t@$(GO) fmt ./...\n"},
			goChecks, rewrites,
		},
		"pipe": {
			tree{"go.mod": "", "Makefile": "test:\n\tgo test ./... | tee log"}, goChecks, cannotFail,
		},
		"shell script": {
			tree{"go.mod": "", "Makefile": "test:\n\t./t.sh", "t.sh": "#!/bin/sh\nif true; then docker run x; fi"},
			goChecks, needsDocker,
		},
		"stash":   {tree{"go.mod": "", "Makefile": "lint:\n\tgit stash && go vet"}, goChecks, rewrites},
		"version": {tree{"package.json": scripts(`"build": "tsc && npm version patch"`)}, "", rewrites},
		"a test script that also formats": {
			tree{"package.json": scripts(`"test": "npm run f && npm run u && tsd", "f": "remark . -o", "u": "ava"`)},
			"npm run u; npx --no-install tsd", rewrites,
		},
		"loop":            {tree{"package.json": scripts(`"test": "npm test"`)}, "npm run test", ""},
		"missing program": {tree{"go.mod": "", "Makefile": "lint:\n\trevive"}, goChecks, "revive is not installed"},
		"missing manager": {tree{"package.json": scripts(`"test": "jest"`), "bun.lock": ""}, "", "bun is not"},
		"broken manifest": {tree{"package.json": "{"}, "", "not valid"},
	}, "revive", "bun")
}

func TestCI(t *testing.T) {
	app := scripts(`"test": "jest", "style": "prettier --check .", "cover": "nyc npm test"`)
	expect(t, map[string]expectation{
		"folder and variables": {
			tree{"web/package.json": app, workflowFile: workflow(
				"defaults: {run: {working-directory: ./web}}", "env: {TZ: UTC, N: 1, SHA: '${{ github.sha }}'}",
				"steps:", "- run: npm ci && npm run style", "- run: npm run cover", "- run: npm test",
			)},
			"cd web && export N=1 TZ=UTC && npm run style; cd web && export N=1 TZ=UTC && npm run cover", "",
		},
		"secrets": {
			tree{"package.json": app, workflowFile: workflow("steps: [{run: npm test, env: {K: '${{ secrets.K }}'}}]")},
			"", "secrets",
		},
		"a tool's token": {
			tree{"package.json": app, workflowFile: workflow(
				"steps: [{run: npm test, env: {CODECOV_TOKEN: '${{ secrets.K }}'}}]",
			)},
			"npm test", "",
		},
		"allowed to fail": {
			tree{"pyproject.toml": "[tool.mypy]", workflowFile: workflow("steps: [{run: mypy . || true}]")},
			"", mayFail,
		},
		"actions": {
			tree{"setup.py": "", ".gitea/workflows/a.yaml": workflow(
				"steps:", "- {uses: astral-sh/ruff-action@v3, with: {args: format --check}}", "- uses: ./own",
			), "own/action.yml": "runs: {steps: [{run: pytest | tee log, shell: bash}]}"},
			"VENV && ruff format --check .; VENV && bash -eo pipefail -c 'pytest | tee log'", "",
		},
		"a script that keeps a value": {
			tree{"go.mod": "", workflowFile: workflow("steps:", `- run: "a=$(gofmt -l .)\ntest -z \"$a\""`)},
			"sh -ec 'a=$(gofmt -l .)\ntest -z \"$a\"'; go vet ./...; go test ./...", "",
		},
		"format by rewriting": {
			tree{"go.mod": "", workflowFile: workflow("steps: [{run: go fmt ./... && git diff --exit-code}]")},
			"! gofmt -l . | grep -Ev '(^|/)(vendor|testdata|node_modules)/'; go vet ./...; go test ./...", rewrites,
		},
		"not for a change on Linux": {
			tree{
				"package.json": app, workflowFile: workflow("runs-on: windows-latest", "steps: [{run: npm run style}]"),
				".forgejo/workflows/a.yml": "on: {push: {tags: [v*]}}\njobs: {a: {steps: [{run: npm run style}]}}",
			},
			"npm run test", "",
		},
		"GitLab": {
			tree{"web/package.json": app, ".gitlab-ci.yml": ".web: {before_script: [cd web]}\n" +
				"a: {extends: .web, script: [npm run style]}\nb: {extends: .web, script: npm run cover, when: manual}"},
			"cd web && npm run style; cd web && npm run test", "",
		},
		"broken": {tree{"package.json": app, workflowFile: "a: ["}, "npm run test", "cannot be read"},
	})
}

func TestSetupHasWhatTheChecksNeed(t *testing.T) {
	plan := tree{
		"requirements.txt": "", "requirements-lint.txt": "ruff==1", "ruff.toml": "",
		".env.ci": "", ".gitignore": ".env",
		".pre-commit-config.yaml": "- repo: https://example.invalid/psf/black\n  rev: 24.1.0\n  hooks:\n  - id: black",
		workflowFile: workflow(
			"steps:", "- run: pip install -U pip pytest-cov -r requirements.txt", "- run: cp .env.ci .env",
			"- run: pytest --cov",
		),
	}.find(t)
	want := []string{
		makeVenv, pipInstall + "-r requirements.txt -r requirements-lint.txt",
		pipInstall + "pytest-cov pytest ruff black==24.1.0", "cp .env.ci .env",
	}
	if !slices.Equal(Values(plan.Setup), want) {
		t.Errorf("got %q, want %q", Values(plan.Setup), want)
	}
}

func TestServices(t *testing.T) {
	files := tree{"go.mod": "", workflowFile: workflow(
		"services: {db: {image: 'postgres:16'}, cache: {image: redis}}",
		"env: {DATABASE_URL: 'postgres://db/a', DB_HOST: db}", "steps: [{run: go test ./...}]",
	)}
	plan := files.find(t, "redis")
	got := slices.Concat(Values(plan.Services), Values(plan.Checks), Values(plan.LeftOut))
	want := []string{"postgres", `export DB_HOST="$PGHOST" && go test ./...`, "the service redis"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	files["compose.yaml"] = "services: {a: {image: 'redis:7'}}"
	files[workflowFile] = workflow("steps: [{run: go test ./...}]")
	if len(files.find(t).Services) != 0 {
		t.Error("CI tests without the service, and yet it was chosen")
	}
	delete(files, workflowFile)
	if len(files.find(t).Services) != 1 {
		t.Error("the service of the Compose file was not chosen")
	}
}

func TestIgnoreFiles(t *testing.T) {
	for subject, want := range map[string]int{".": 1, "'**/*.{ts,md}'": 1, "'**/*'": 1, "src": 0, "'**/*.ts'": 0} {
		plan := tree{"package.json": scripts(`"lint": "prettier -c ` + subject + `"`), "src/a.ts": ""}.find(t)
		if len(plan.IgnoreFiles) != want {
			t.Errorf("%s: got %q", subject, plan.IgnoreFiles)
		}
	}
}

func TestLimits(t *testing.T) {
	for name, tc := range map[string]struct {
		files tree
		want  string
	}{
		"alone":           {tree{"README.md": "", "docs/a.md": ""}, "a"},
		"shared files":    {tree{"tsconfig.json": "", "proto/a": ""}, "a proto tsconfig.json"},
		"by package name": {tree{"a/a.js": `import "@x/b/d"`}, "a b"},
		"by path":         {tree{"a/src/a.js": `read("../../b/x", "../../a.md")`, "a.md": ""}, "a b a.md"},
		"through another": {tree{"a/a.js": `import "@x/b"`, "b/b.js": `join(top, "c")`}, ""},
		"the top":         {tree{"go.mod": "module x/top", "a/a.go": `import "x/top/b"`}, ""},
	} {
		tc.files["a/package.json"] = scripts(`"test": "jest"`)
		tc.files["b/package.json"] = `{"name": "@x/b"}`
		tc.files["c/package.json"] = "{}"
		checks := tc.files.find(t).Checks
		got := strings.Join(checks[len(checks)-1].Paths, " ")
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

// Setup reads what an agent wrote, on the host, so no text may crash it.
func FuzzFind(f *testing.F) {
	f.Add("a=(1 2); cd; env -- ; npm -w; yarn -- ; make -C; sh -c; find -exec; bun; pip install")
	f.Add("pnpm run '/(/'; f() { :; }; pip; uv pip; npm run ''; '' a; ruff; git; yarn workspace; cd /; cd -")
	f.Add("export; export A; cd ../..; ${a:=b} $((1/0)) <(x) {1..3}; npm run; python; turbo run; cp; mkdir; ./")
	f.Add("x ${a@P} ${a@Z} $((a=1)) ${!a} @(a|b) ${a:9:-9} {1..999999999}")
	f.Fuzz(func(t *testing.T, script string) {
		quoted := strconv.Quote(script)
		tree{
			"a/setup.py": "", "package.json": scripts(`"test": ` + quoted),
			"Makefile":   "lint:\n\t" + script + "\n" + script,
			workflowFile: workflow("steps: [{run: " + quoted + "}, {run: npm test}]"),
		}.find(t)
	})
}
