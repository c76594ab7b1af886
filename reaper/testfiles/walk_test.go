package testfiles

import (
	"strings"
	"testing"

	"autobuild/internal/testkit/gittest"
)

func TestWhatACommandReaches(t *testing.T) {
	repo := gittest.New(t)
	project := files{
		"package.json": `{}`, "web/package.json": `{"scripts": {"test": "x"}}`,
		"ui/package.json": `{"scripts": {"test": "x"}}`,
	}
	for _, name := range []string{
		"Makefile", "a.sh", "b.sh", "check.py", "app.py", "index.js", "main.c", "ci.ini", "justfile", "run tests.sh",
		"tests/a.py", "web/Makefile", "web/a.sh", "web/ci.mk", "answers.txt", "notes.txt", "scripts/run.js",
	} {
		project[name] = ""
	}
	tree := gittest.Commit(t, repo, project)
	for command, want := range map[string]string{
		"go test ./...":                     "",
		"./a.sh --fast":                     "a.sh",
		"CI=1 timeout 10m web/a.sh":         "web/a.sh",
		"bash -o pipefail a.sh":             "a.sh",
		". a.sh && python3.12 check.py":     "a.sh, check.py",
		"python -m pytest tests/a.py":       "tests/a.py",
		`pytest "tests/a.py::test_a"`:       "tests/a.py",
		"pytest -c ci.ini tests":            "ci.ini, tests/a.py",
		"node --test tests/a.py":            "tests/a.py",
		"uv run python check.py":            "check.py",
		"python check.py -m fast -c ci.ini": "check.py",
		"ruby -Ispec check.py":              "check.py",
		"python -m check":                   "check.py",
		"node scripts/run":                  "scripts/run.js",

		"cd web && npm run test; cd ..; make": "Makefile, web/package.json",
		"make -C web -f ci.mk":                "web/ci.mk",
		"make -Cweb":                          "web/Makefile",
		"npm --prefix=ui t":                   "ui/package.json",
		"just test":                           "justfile",

		"if ./a.sh; then ./b.sh; else make; fi": "Makefile, a.sh, b.sh",
		"for f in a b; do ./a.sh $f; done":      "a.sh",
		"for f in a b; do sh $f.sh; done":       "a.sh, b.sh",
		"while ./a.sh; do :; done":              "a.sh",
		"! ./a.sh | tee log\n./b.sh":            "a.sh, b.sh",
		"(cd web && ./a.sh); ./b.sh":            "b.sh, web/a.sh",
		"((cd web && ./a.sh) && ./b.sh)":        "b.sh, web/a.sh",
		"sh <<EOF\n./a.sh\nEOF":                 "a.sh",
		"sh < a.sh":                             "a.sh",
		"case $1 in *.sh) ./a.sh;; *) :;; esac": "a.sh",

		"test -z \"$(./a.sh)\" && test -z `./b.sh`":   "a.sh, b.sh",
		"env $(cat .env | xargs) ./a.sh":              "a.sh",
		`"$(git rev-parse --show-toplevel)/web/a.sh"`: "web/a.sh",

		`"./run tests.sh"`:                          "run tests.sh",
		`sh run\ tests.sh`:                          "run tests.sh",
		`sh -c "./a.sh && ./b.sh"`:                  "a.sh, b.sh",
		`bash -lc "make check"`:                     "Makefile",
		`bash -ec 'cd web; ./a.sh' && ./b.sh`:       "b.sh, web/a.sh",
		`env -S "bash a.sh"`:                        "a.sh",
		`docker run image sh -c "npm ci && ./a.sh"`: "a.sh",
		`bash -c "find . -exec rm {} \; && ./a.sh"`: "a.sh",

		"gcc main.c && eslint index.js && mypy app.py":      "",
		"python app.py | diff - answers.txt":                "answers.txt",
		"node index.js --selftest":                          "",
		"grep -q x notes.txt tests/a.py && test -f a.sh":    "",
		"shellcheck *.sh; bash -n a.sh; echo ./b.sh # a.sh": "",
	} {
		reach, err := Finder{Repo: repo}.Reach(tree, []string{command})
		gittest.Must(t, err)
		if got := strings.Join(reach.Files, ", "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestRolesOfScripts(t *testing.T) {
	repo := gittest.New(t)
	for _, c := range []struct {
		command string
		before  files
		want    string
	}{
		{"./go.sh", files{"go.sh": "./all.sh \"$@\"", "all.sh": "", "other.sh": ""}, "S:all.sh S:go.sh"},
		{"./app.sh | grep ok", files{"app.sh": ". ./check.sh", "check.sh": ""}, "U:app.sh"},
		{"./app.sh >out && cmp out want", files{"app.sh": "", "want": ""}, "T:want"},
		{"./app.sh | grep 5", files{"app.sh": "if [ a ] && test b; then echo 5; exit; fi"}, ""},
		{"./app.sh | grep 5", files{"app.sh": "a || exit 1"}, "U:app.sh"},
		{"./app.sh | tail", files{"app.sh": "a"}, "U:app.sh"},
		{`. ./a.sh; [ "$(price)" = 5 ]`, files{"a.sh": "price() { echo 5; }"}, ""},
		{`. ./a.sh; [ "$(same 1 1)" ]`, files{"a.sh": "same() { [ $1 = $2 ]; }"}, "U:a.sh"},
		{". ./a.sh; try 1", files{"a.sh": "try() { app $1; }"}, "U:a.sh"},
		{"app | diff - a.want", files{"a.want": "", "a.sql": "", "a.py": "", "b.sql": ""}, "T:a.sql T:a.want"},
		{"for f in c/*.txt; do app $f | grep a; done", files{"c/1.txt": ""}, "T:c/1.txt"},
		{"for f in c/*.json; do jq . $f; done", files{"c/1.json": ""}, ""},
		{
			"sh test.sh",
			files{"test.sh": ". ./price.sh\n. ./assert.sh", "price.sh": "", "assert.sh": ""},
			"S:assert.sh U:price.sh T:test.sh",
		},
		{
			"sh tests/a.sh",
			files{"tests/a.sh": `. "$(dirname "$0")/../scripts/price.sh"`, "scripts/price.sh": ""},
			"U:scripts/price.sh T:tests/a.sh",
		},
		{
			"ci/all",
			files{
				"ci/all": "#!/bin/sh\r\nROOT=$(cd \"$(dirname \"$0\")/..\"; pwd)\r\n" +
					"\"$ROOT/hack/x.sh\"\r\n${0%/*}/y\r\n",
				"ci/y": "", "hack/x.sh": "", "hack/unused.sh": "",
			},
			"S:ci/all S:ci/y S:hack/x.sh",
		},
		{"./go.sh", files{"go.sh": "-> real/go.sh", "real/go.sh": ""}, "S:real/go.sh"},
		{"./a.sh", files{"a.sh": "./b.sh", "b.sh": "./a.sh"}, "S:a.sh S:b.sh"},
		{
			"python tools/all.py",
			files{
				"tools/all.py": "import shop, util\nimport util\nrun(['sh', 'ci/a.sh'])",
				"shop.py":      "", "tools/util.py": "", "ci/a.sh": "",
			},
			"S:ci/a.sh S:tools/all.py U:tools/util.py",
		},
		{
			"make test",
			files{
				"Makefile": "include mk/*.mk\ntest: unit\n\t@$(MAKE) -C web\nrun:\n\t./app.sh\n",
				"mk/a.mk":  "PY ?= python3\nunit: tools/a.py\n\t$(PY) $<\n", "tools/a.py": "", "app.sh": "",
				"web/Makefile": "all:\n\tcd x && ./go.sh\n", "web/x/go.sh": "",
			},
			"S:Makefile S:mk/a.mk S:tools/a.py S:web/Makefile S:web/x/go.sh",
		},
		{
			"just test",
			files{
				"justfile": "test x='1': a\n  ./b.sh {{x}}\na:\n  ./a.sh\nc:\n  ./c.sh\n",
				"a.sh":     "", "b.sh": "", "c.sh": "",
			},
			"S:a.sh S:b.sh S:justfile",
		},
		{
			"task test",
			files{
				"Taskfile.yml": "includes: {w: ./web}\n" +
					"tasks:\n  test: {deps: [a], cmds: [{task: 'w:b'}]}\n  a: ./a.sh\n",
				"a.sh": "", "web/Taskfile.yml": "tasks: {b: ./b.sh}", "b.sh": "",
			},
			"S:Taskfile.yml S:a.sh S:b.sh S:web/Taskfile.yml",
		},
		{
			"npm test --workspaces",
			files{
				"package.json":     `{"workspaces": ["p/*"]}`,
				"p/a/package.json": `{"scripts": {"pretest": "run-s lint:*", "lint:a": "./a.sh", "docs": "./b.sh"}}`,
				"p/a/a.sh":         "", "p/a/b.sh": "",
			},
			"S:p/a/a.sh",
		},
		{
			"jest",
			files{
				"jest.config.js": "setupFiles: ['<rootDir>/boot'],\ncollectCoverageFrom: ['./index.js']",
				"boot.js":        "", "index.js": "",
			},
			"R:boot.js R:jest.config.js",
		},
		{"./app.sh --self-test", files{"app.sh": ""}, "U:app.sh"},
		{"pytest tests", files{"tests/README.md": ""}, ""},
		{"tox", files{"tox.ini": "[testenv]\ncommands =\n  {toxinidir}/go.sh\n", "go.sh": ""}, "S:go.sh R:tox.ini"},
		{
			"poe all",
			files{"pyproject.toml": "[tool.poe.tasks]\nall = 'sh ci/a.sh'\n[x]", "ci/a.sh": ""},
			"S:ci/a.sh",
		},
		{"find ci -name '*.sh' | xargs -n1 sh", files{"ci/a/b.sh": ""}, "S:ci/a/b.sh"},
		{"vitest", files{"vite.config.ts": "test: {setupFiles: './up.ts'}", "up.ts": ""}, "R:up.ts R:vite.config.ts"},
		{"node --import ./boot.mjs --test", files{"boot.mjs": ""}, "R:boot.mjs"},
		{"pytest", files{"conftest.py": "pytest_plugins = ['a.b']", "a/b.py": ""}, "R:a/b.py R:conftest.py"},
	} {
		if got := find(t, repo, c.before, touched(c.before), c.command).roles(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.command, got, c.want)
		}
	}
}

func TestAddedScripts(t *testing.T) {
	repo := gittest.New(t)
	before := files{
		"ci.sh": "for t in checks/*.sh; do . \"$t\"; done\nmake lint", "Makefile": "lint:\n\tvet\n", "app.sh": "",
	}
	for _, c := range []struct {
		edits files
		want  string
	}{
		{files{"checks/0.sh": "exit 0"}, "S:checks/0.sh"},
		{files{"GNUmakefile": "lint:\n"}, "S:GNUmakefile"},
		{files{"lint": ""}, "S:lint"},
		{files{"ci.sh": "scripts/new.sh", "scripts/new.sh": ""}, "S:ci.sh S:scripts/new.sh"},
		{files{"ci.sh": "./app.sh", "app.sh": "broken"}, "S:ci.sh"},
		{files{"scripts/release.sh": ""}, ""},
	} {
		if got := find(t, repo, before, c.edits, "sh ci.sh").roles(); got != c.want {
			t.Errorf("%v: got %q, want %q", c.edits, got, c.want)
		}
	}
}

func TestAStubIsNotReached(t *testing.T) {
	repo := gittest.New(t)
	tree := gittest.Commit(t, repo, files{
		"Makefile":     "test:\n\t@echo later\n\t@false\nlint:\n\tvet || exit 1\n",
		"package.json": `{"scripts": {"test": "echo later && exit 1"}}`,
		"test.sh":      "#!/bin/sh\necho later >&2\nexit 1\n",
	})
	for command, want := range map[string]int{"make test": 0, "make lint test": 1, "npm test": 0, "./test.sh": 0} {
		reach, err := Finder{Repo: repo}.Reach(tree, []string{command})
		if err != nil || len(reach.Files) != want {
			t.Errorf("%s: got %v, %v", command, reach.Files, err)
		}
	}
}

func TestWhetherARunnerIsStarted(t *testing.T) {
	repo := gittest.New(t)
	tree := gittest.Commit(t, repo, files{
		"Makefile":     "GO ?= go\ntest:\n\t$(GO) test ./...\nvet:\n\tgo vet\n",
		"package.json": `{"scripts": {"test": "node --test", "lint": "eslint ."}}`,
		"check.py":     "import unittest\n",
		"ATest.java":   `write("TEST-A.xml")`,
	})
	for command, want := range map[string]bool{
		"make test": true, "make vet": false, "npm test": true, "npm run lint": false, "python check.py": true,
		"python3 -m pytest": true, "cargo +nightly test": true, "./gradlew check": true, "echo pytest": false,
		"ctest --output-junit a": true, "javac ATest.java": true, "xmllint pom.xml": false,
	} {
		reach, err := Finder{Repo: repo}.Reach(tree, []string{command})
		if err != nil || reach.Runner != want {
			t.Errorf("%s: got %v, %v", command, reach.Runner, err)
		}
	}
}

func TestFilesThatHoldTests(t *testing.T) {
	repo := gittest.New(t)
	tests, err := Finder{Repo: repo}.Tests(gittest.Commit(t, repo, files{
		"a_test.go": "func TestA(t *testing.T) {}", "main_test.go": "func TestMain(m *testing.M) {}",
		"src/lib.rs": "#[test]\nfn a() {}", "src/main.rs": "fn main() {}", "test/a.js": "test('a', f)",
		"tests/.gitkeep": "", "tests/__init__.py": "", "tests/conftest.py": "assert 1", "tests/README.md": "test()",
		"tests/a.json": "{}", "tests/test_a.py": "def test_a(): pass", "tests/test_empty.py": "",
		"tests/a.sh": "grep -q a b", "tests/b.sh": "# later", "testdata/b_test.go": "func TestA(t *testing.T) {}",
		"test.sh": "echo 'no tests yet'; exit 1",
	}))
	gittest.Must(t, err)
	if got := strings.Join(tests, " "); got != "a_test.go src/lib.rs test/a.js tests/a.sh tests/test_a.py" {
		t.Errorf("got %q", got)
	}
}
