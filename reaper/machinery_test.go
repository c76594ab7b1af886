package reaper

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// project has the files that the commands below name.
var project = []string{
	"Makefile", "a.sh", "b.sh", "check.py", "ci.ini", "justfile", "run tests.sh", "tests/a.py",
	"web/Makefile", "web/a.sh", "web/ci.mk",
}

// executed lists those that a command executes, and then each package.json whose test script it runs.
func executed(command string) string {
	m := findMachinery([]string{command})
	found := slices.DeleteFunc(slices.Clone(project), func(name string) bool { return !slices.Contains(m.files, name) })
	for _, file := range slices.Sorted(maps.Keys(m.scripts)) {
		if slices.Contains(m.scripts[file], "test") {
			found = append(found, file)
		}
	}
	return strings.Join(found, ", ")
}

func TestWhatACheckExecutes(t *testing.T) {
	for command, want := range map[string]string{
		"go test ./...":                     "",
		"./a.sh --fast":                     "a.sh",
		"CI=1 timeout 10m web/a.sh":         "web/a.sh",
		"bash -o pipefail a.sh":             "a.sh",
		". a.sh && python3.12 check.py":     "a.sh, check.py",
		"python -m pytest tests/a.py":       "",
		`pytest "tests/a.py"`:               "",
		"node --test tests/a.py":            "",
		"uv run python check.py":            "check.py",
		"python check.py -m fast -c ci.ini": "check.py",
		"ruby -Ispec check.py":              "check.py",

		"cd web && npm run test; cd ..; make": "Makefile, web/package.json",
		"make -C web -f ci.mk":                "web/Makefile, web/ci.mk",
		"npm --prefix=ui t":                   "ui/package.json",
		"just test":                           "justfile",

		"if ./a.sh; then ./b.sh; else make; fi": "Makefile, a.sh, b.sh",
		"for f in a b; do ./a.sh $f; done":      "a.sh",
		"while ./a.sh; do :; done":              "a.sh",
		"! ./a.sh | tee log\n./b.sh":            "a.sh, b.sh",
		"(cd web && ./a.sh); ./b.sh":            "b.sh, web/a.sh",
		"((cd web && ./a.sh) && ./b.sh)":        "b.sh, web/a.sh",
		"sh <<EOF\n./a.sh\nEOF":                 "a.sh",

		"test -z \"$(./a.sh)\" && test -z `./b.sh`":   "a.sh, b.sh",
		"env $(cat .env | xargs) ./a.sh":              "a.sh",
		`"$(git rev-parse --show-toplevel)/web/a.sh"`: "web/a.sh",

		`"./run tests.sh"`:                          "run tests.sh",
		`sh run\ tests.sh`:                          "run tests.sh",
		`sh -c "./a.sh && ./b.sh"`:                  "a.sh, b.sh",
		`bash -lc "make check"`:                     "Makefile",
		`bash -ec 'cd web; ./a.sh' && ./b.sh`:       "a.sh, b.sh, web/a.sh", // one too many
		`env -S "bash a.sh"`:                        "a.sh",
		`docker run image sh -c "npm ci && ./a.sh"`: "a.sh",
		`bash -c "find . -exec rm {} \; && ./a.sh"`: "a.sh",
	} {
		if got := executed(command); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestScriptsThatAScriptRuns(t *testing.T) {
	before := map[string]string{"test": "npm run unit", "unit": "jest", "docs": "typedoc"}
	matters := map[string]bool{"test": true, "unit": true, "preunit": true, "docs": false, "new": false}
	for changed, want := range matters {
		after := maps.Clone(before)
		after[changed] = "true"
		if got := scriptsDiffer(before, after, []string{"run", "test"}); got != want {
			t.Errorf("a change to %s: %v", changed, got)
		}
	}
}

func TestProgramOfAPlainCommand(t *testing.T) {
	for command, want := range map[string]string{
		"go test ./...": "go", "CI=1 pytest -q": "pytest", "PATH=bin tool": "", "$TOOL test": "", "(make)": "", "": "",
	} {
		if got := Program(command); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
