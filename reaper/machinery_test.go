package reaper

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// found lists the files that a command executes, then each package.json with what is run from it.
func found(command string) string {
	m := findMachinery([]string{command})
	all := slices.DeleteFunc(m.files, func(name string) bool { return name == "." })
	for _, file := range slices.Sorted(maps.Keys(m.scripts)) {
		all = append(all, file+":"+strings.Join(m.scripts[file], ","))
	}
	return strings.Join(all, " | ")
}

func TestWhatACheckExecutes(t *testing.T) {
	for command, want := range map[string]string{
		"go test ./...":                                 "",
		"./test.sh --fast":                              "test.sh",
		"CI=1 timeout 10m scripts/ci":                   "scripts/ci",
		"bash -o pipefail ci/run.sh":                    "ci/run.sh",
		". env.sh && python3.12 check.py":               "env.sh | check.py",
		"python -m pytest tests/a.py":                   "",
		"node --test test/a.js":                         "",
		"uv run python tools/lint.py":                   "tools/lint.py",
		"cd web && npm run lint; cd ../api; make":       "api/Makefile | api | web/package.json:run,lint",
		"make -C lib -f ci.mk":                          "lib/Makefile | lib/ci.mk",
		"npm --prefix=ui t":                             "ui/package.json:--prefix=ui,t,test",
		"just test":                                     "justfile | Justfile",
		`sh -c "./a.sh && ./b.sh"`:                      "a.sh | b.sh",
		"if ./a.sh; then ./b.sh; else ./c.sh; fi":       "a.sh | b.sh | c.sh",
		"for f in a b; do ./each.sh $f; done":           "each.sh",
		"! ./a.sh | tee log\n./b.sh":                    "a.sh | b.sh",
		"test -z \"$(./fmt.sh)\" && test -z `./vet.sh`": "fmt.sh | vet.sh",
		`docker run image sh -c "npm ci && ./test.sh"`:  "test.sh | package.json:ci",
		`"./run tests.sh" && sh ci/all\ of\ it.sh`:      "run tests.sh | ci/all of it.sh",
		"(cd web && ./a.sh); ./b.sh":                    "web/a.sh | b.sh",
		"x=$(cd web; ./a.sh) ./b.sh":                    "b.sh | web/a.sh",
		`bash -ec 'cd web; ./a.sh' && ./b.sh`:           "web/a.sh | b.sh",
		`bash -lc "make check"`:                         "Makefile",
		"python tools/check.py -m fast -c ci.ini":       "tools/check.py",
		"while ./a.sh; do :; done # ./b.sh":             "a.sh",
		"2>&1 ./a.sh":                                   "a.sh",
		"./a.sh\nif then":                               "a.sh",
	} {
		if got := found(command); got != want {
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
